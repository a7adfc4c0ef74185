---
DOCUMENTATION:
  name: findings
  short_description: Run the rules on collected evidence
  version_added: 0.1.0
  description:
    - Gives the findings that the diagnose playbook would.
    - Settings are keyword arguments with the names of the variables, such as C(medic_repair). C(medic_hook_sources) is not taken.
  author: The nodemedic.slurm contributors (@nodemedic)
  positional: cluster
  options:
    _input:
      description: For each host name, the C(evidence) that M(nodemedic.slurm.host_evidence) returned.
      type: dict
      required: true
    cluster:
      description: The C(cluster) that M(nodemedic.slurm.cluster_info) returned. Without it, every logged failure counts.
      type: dict
      required: false

EXAMPLES: |
  - name: Diagnose this host
    ansible.builtin.debug:
      msg: "{{ {inventory_hostname: collected.evidence} | nodemedic.slurm.findings(survey.cluster) }}"

RETURN:
  _value:
    description: Findings as in report.json.
    type: list
