---
# Says why nodes are out or jobs are breaking. Changes nothing and submits no job.
- name: Diagnose
  ansible.builtin.import_playbook: stages/diagnosis.yml

- name: Report
  ansible.builtin.import_playbook: stages/report.yml
