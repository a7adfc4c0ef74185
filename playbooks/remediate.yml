---
# Diagnoses, repairs, proves and resumes. With --check --diff it shows the plan and the edits.
- name: Diagnose
  ansible.builtin.import_playbook: stages/diagnosis.yml
  vars:
    __medic_mode: remediate

- name: Cure one node for each cause
  ansible.builtin.import_playbook: stages/wave.yml

- name: Cure the rest, where the first passed its proof
  ansible.builtin.import_playbook: stages/wave.yml

- name: Report
  ansible.builtin.import_playbook: stages/report.yml
