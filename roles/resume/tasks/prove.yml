---
- name: Choose what to prove
  nodemedic.slurm.run_step:
    step: choose_proofs

- name: Resume behind the fence and run the proof jobs
  nodemedic.slurm.node_proof:
    targets: "{{ __medic_request.targets }}"
    canary: "{{ __medic_request.canary }}"
    timeout: "{{ __medic_request.timeout }}"
    fenced: true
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

- name: Assign the health checks
  nodemedic.slurm.run_step:
    step: assign_health_checks
