---
- name: Choose what to release
  nodemedic.slurm.run_step:
    step: choose_releases

- name: Lift the fences
  nodemedic.slurm.node_release:
    nodes: "{{ __medic_request.nodes }}"
    failed_causes: "{{ __medic_request.failed_causes }}"
  when: __medic_request is mapping
  module_defaults:
    group/nodemedic.slurm.controller: "{{ __medic_controller_args }}"
  delegate_to: "{{ __medic_controller.name }}"
  vars:
    ansible_host: "{{ __medic_controller.address }}"
  become: true
  timeout: "{{ __medic_controller.deadline }}"
  ignore_errors: true
  ignore_unreachable: true
  no_log: true # reasons are raw here; the summary has them masked, and any error
  register: __medic_answer

- name: End the wave
  nodemedic.slurm.run_step:
    step: end_wave
