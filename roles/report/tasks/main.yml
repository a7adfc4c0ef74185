---
# The playbooks run these parts as plays of their own, so that an idle run has no task for the first and last.
- name: Tell what changed, and record it
  ansible.builtin.import_tasks: record.yml

- name: Report
  ansible.builtin.import_tasks: summary.yml

- name: Fail
  ansible.builtin.import_tasks: fail.yml
