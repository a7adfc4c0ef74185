---
__medic_controller: "{{ lookup('nodemedic.slurm.orders', 'controller') }}"
__medic_orders: "{{ lookup('nodemedic.slurm.orders', 'host') }}"
