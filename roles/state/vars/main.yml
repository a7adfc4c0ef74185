---
__medic_controller: "{{ lookup('nodemedic.slurm.orders', 'controller') }}"
