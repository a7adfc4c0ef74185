---
- name: Summary # noqa: run-once[task]
  nodemedic.slurm.run_report:
  run_once: true
  register: __medic_report
