---
DOCUMENTATION:
  name: parse_nodes
  short_description: Read the output of scontrol show nodes
  version_added: 0.1.0
  description:
    - Takes the text of Slurm 14.03 and later, its one-line form, or JSON. Prompts and prose round it are passed over.
    - Times without a zone are read as local time.
  author: The nodemedic.slurm contributors (@nodemedic)
  options:
    _input:
      description: The output.
      type: str
      required: true

EXAMPLES: |
  - name: Name the drained nodes
    ansible.builtin.debug:
      msg: "{{ shown.stdout | nodemedic.slurm.parse_nodes | selectattr('flags', 'contains', 'drain') | map(attribute='name') }}"

RETURN:
  _value:
    description: Nodes as M(nodemedic.slurm.node_info) gives them.
    type: list
