---
DOCUMENTATION:
  name: hostlist
  short_description: Write names as a Slurm hostlist
  version_added: 0.1.0
  description:
    - Sorts the names, drops repeats and folds runs of numbers into ranges.
  author: The nodemedic.slurm contributors (@nodemedic)
  options:
    _input:
      description: The names.
      type: list
      required: true

EXAMPLES: |
  - name: Name the compute nodes briefly
    ansible.builtin.debug:
      msg: "{{ groups.slurm_compute | nodemedic.slurm.hostlist }}"

RETURN:
  _value:
    description: The hostlist.
    type: str
