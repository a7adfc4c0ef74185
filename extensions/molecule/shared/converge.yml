---
- name: Remediate
  ansible.builtin.import_playbook: nodemedic.slurm.remediate
