---
DOCUMENTATION:
  name: hostnames
  short_description: Expand a Slurm hostlist
  version_added: 0.1.0
  description:
    - Does what C(scontrol show hostnames) does, for up to 200,000 names.
  author: The nodemedic.slurm contributors (@nodemedic)
  options:
    _input:
      description: The hostlist.
      type: str
      required: true

EXAMPLES: |
  - name: Gives c01, c02 and gpu7
    ansible.builtin.debug:
      msg: "{{ 'c[01-02],gpu7' | nodemedic.slurm.hostnames }}"

RETURN:
  _value:
    description: The names.
    type: list
