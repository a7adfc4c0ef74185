---
DOCUMENTATION:
  name: parse_hook_log
  short_description: Reduce a slurmd log to its Prolog and Epilog failures
  version_added: 0.1.0
  description:
    - Takes a log file, syslog or the journal as text. Like failures become one record, and the latest 20 kinds are kept.
  author: The nodemedic.slurm contributors (@nodemedic)
  options:
    _input:
      description: The log.
      type: str
      required: true

EXAMPLES: |
  - name: Show how the hooks failed
    ansible.builtin.debug:
      msg: "{{ (lookup('file', 'slurmd.log') | nodemedic.slurm.parse_hook_log).failures }}"

RETURN:
  _value:
    description: C(failures), each with its C(phase), C(kind), C(code), C(signal), C(output) and C(jobs); and C(durations) by phase.
    type: dict
