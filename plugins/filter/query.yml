---
DOCUMENTATION:
  name: query
  short_description: Evaluate a JMESPath expression
  version_added: 0.1.0
  description:
    - Like C(json_query), without the need for another collection. It needs the Python package C(jmespath).
  author: The nodemedic.slurm contributors (@nodemedic)
  positional: expression
  options:
    _input:
      description: Any data.
      type: raw
      required: true
    expression:
      description: The expression.
      type: str
      required: true

EXAMPLES: |
  - name: Name the nodes that a run held
    ansible.builtin.debug:
      msg: "{{ lookup('file', 'medic-report/report.json') | from_json | nodemedic.slurm.query('nodes[?decision==`\"held\"`].name') }}"

RETURN:
  _value:
    description: What the expression gives.
    type: raw
