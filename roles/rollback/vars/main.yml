---
__medic_orders: "{{ lookup('nodemedic.slurm.orders', 'host') }}"
