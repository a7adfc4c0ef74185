---
- name: Choose the wave
  nodemedic.slurm.run_step:
    step: choose_wave

- name: Fence the nodes
  nodemedic.slurm.node_fence:
    targets: "{{ __medic_request.targets }}"
    proven_causes: "{{ __medic_request.proven_causes }}"
    by_request: "{{ __medic_request.by_request }}"
    canary: "{{ __medic_request.canary }}"
    max_nodes: "{{ __medic_request.max_nodes }}"
    holder: "{{ __medic_request.holder }}"
    take_over: "{{ __medic_request.take_over }}"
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

- name: Assign the repairs
  nodemedic.slurm.run_step:
    step: assign_repairs
