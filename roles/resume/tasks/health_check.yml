---
- name: Run the site's health check as slurmd would
  ansible.builtin.command:
    argv: [timeout, --kill-after=5, "60", env, -i, "SLURMD_NODENAME={{ __medic_orders.node }}", "{{ __medic_orders.program }}"]
    expand_argument_vars: false
  become: true
  timeout: 120
  changed_when: false
  ignore_errors: true
  ignore_unreachable: true
  no_log: true # its output is quoted in the report, with secrets masked
  register: __medic_health
