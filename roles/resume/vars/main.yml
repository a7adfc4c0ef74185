---
__medic_controller: "{{ lookup('nodemedic.slurm.orders', 'controller') }}"
__medic_orders: "{{ lookup('nodemedic.slurm.orders', 'host') }}"
__medic_request: "{{ __medic_controller.request }}"
__medic_controller_args:
  run_id: "{{ __medic_controller.run_id }}"
  state_dir: "{{ __medic_controller.state_dir }}"
  lock_wait: "{{ __medic_controller.lock_wait }}"
  slurm_bin_dir: "{{ __medic_controller.slurm_bin_dir }}"
