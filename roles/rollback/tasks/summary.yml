---
- name: Summary
  nodemedic.slurm.run_step:
    step: sum_up_rollback
