---
- name: Diagnose
  ansible.builtin.import_role:
    name: nodemedic.slurm.diagnose
  vars:
    __medic_mode: resume

- name: Fence # noqa: run-once[task]
  ansible.builtin.import_tasks: fence.yml
  run_once: true

- name: Prove # noqa: run-once[task]
  ansible.builtin.import_tasks: prove.yml
  run_once: true

- name: Check the nodes' health
  ansible.builtin.include_tasks: health_check.yml
  when: inventory_hostname in query('nodemedic.slurm.orders', 'hosts')

- name: Release # noqa: run-once[task]
  ansible.builtin.import_tasks: release.yml
  run_once: true
