---
- name: Begin
  ansible.builtin.import_tasks: start.yml

# A templated ansible_host would be rendered for the leader, and send the task there. So it is set here.
- name: Ask the controller about its nodes # noqa: ignore-errors
  nodemedic.slurm.controller_step:
    step: survey
    hosts: "{{ __medic_hosts | default('batch') }}"
  delegate_to: "{{ lookup('nodemedic.slurm.run', 'controller') }}"
  vars:
    ansible_host: "{{ lookup('nodemedic.slurm.run', 'controller_address') }}"
  become: true
  ignore_errors: true
  no_log: true # At -vvv the connection would print raw reasons. The summary has them masked, and any error.
