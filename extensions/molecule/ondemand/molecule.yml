---
ansible:
  env:
    LAB_SUITE: bookworm
    LAB_FAULTS: desktop_srun
