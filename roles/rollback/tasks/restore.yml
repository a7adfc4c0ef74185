---
- name: Put the run's files back
  nodemedic.slurm.file_rollback:
    run_id: "{{ __medic_orders.undo }}"
    node: "{{ __medic_orders.node }}"
    slurm_bin_dir: "{{ __medic_orders.slurm_bin_dir }}"
    state_dir: "{{ __medic_orders.state_dir }}"
  become: true
  timeout: 600
  ignore_errors: true
  ignore_unreachable: true
  register: __medic_rollback
