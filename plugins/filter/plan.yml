---
DOCUMENTATION:
  name: plan
  short_description: Say what remediate would do about collected evidence
  version_added: 0.1.0
  description:
    - Applies the policy. The limits that need the controller's lock are left to M(nodemedic.slurm.node_fence).
    - Settings are keyword arguments with the names of the variables, such as C(medic_repair). C(medic_hook_sources) is not taken.
  author: The nodemedic.slurm contributors (@nodemedic)
  positional: cluster
  options:
    _input:
      description: For each host name, the C(evidence) that M(nodemedic.slurm.host_evidence) returned.
      type: dict
      required: true
    cluster:
      description: The C(cluster) that M(nodemedic.slurm.cluster_info) returned.
      type: dict
      required: true

EXAMPLES: |
  - name: Plan for this host
    ansible.builtin.debug:
      msg: "{{ {inventory_hostname: collected.evidence} | nodemedic.slurm.plan(survey.cluster) }}"

RETURN:
  _value:
    description: For each host to act on or hold, its C(host), C(node), C(causes), C(repairs) by role, and C(held) with why, or null.
    type: list
