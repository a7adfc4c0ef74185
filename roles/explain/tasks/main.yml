---
- name: Explain once for all hosts # noqa: run-once[task]
  run_once: true
  block:
    - name: Check the settings
      nodemedic.slurm.run_start:
        mode: explain

    - name: Read the evidence
      nodemedic.slurm.run_explain:
