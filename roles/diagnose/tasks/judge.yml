---
- name: Find the causes and make a plan
  nodemedic.slurm.run_step:
    step: judge
