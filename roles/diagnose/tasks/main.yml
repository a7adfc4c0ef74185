---
# The playbooks run these parts as plays of their own, which is faster on a large cluster.
- name: Survey the cluster # noqa: run-once[task]
  ansible.builtin.import_tasks: survey.yml
  run_once: true

- name: Examine the hosts
  ansible.builtin.include_tasks: collect.yml
  when: inventory_hostname in query('nodemedic.slurm.orders', 'hosts')

- name: Judge # noqa: run-once[task]
  ansible.builtin.import_tasks: judge.yml
  run_once: true
