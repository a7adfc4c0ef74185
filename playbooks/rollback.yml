---
# Undoes the file changes of the run medic_run_id.
- name: Choose the hosts
  ansible.builtin.import_playbook: stages/survey.yml
  vars:
    __medic_mode: rollback

- name: Roll back
  hosts: "{{ query('nodemedic.slurm.orders', 'hosts') }}"
  gather_facts: false
  tasks:
    - name: Restore
      ansible.builtin.import_role:
        name: nodemedic.slurm.rollback
        tasks_from: restore

- name: Report
  hosts: "{{ query('nodemedic.slurm.orders', 'leader') }}"
  gather_facts: false
  tasks:
    - name: Sum up
      ansible.builtin.import_role:
        name: nodemedic.slurm.rollback
        tasks_from: summary
