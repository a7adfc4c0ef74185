---
# Ansible takes no statistics from a task that fails, so the summary cannot do this itself.
- name: Fail as medic_fail_on asks # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __medic_report.failure }}"
  run_once: true
  when: __medic_report.failure | length > 0
