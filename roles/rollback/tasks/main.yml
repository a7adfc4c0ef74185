---
- name: Choose the hosts # noqa: run-once[task]
  ansible.builtin.import_role:
    name: nodemedic.slurm.diagnose
    tasks_from: survey
  vars:
    __medic_mode: rollback
  run_once: true

- name: Add the nodes that the inventory lacks
  ansible.builtin.import_role:
    name: nodemedic.slurm.diagnose
    tasks_from: discover

- name: Restore
  ansible.builtin.import_tasks: restore.yml

- name: Sum up # noqa: run-once[task]
  ansible.builtin.import_tasks: summary.yml
  run_once: true
