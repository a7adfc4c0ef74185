---
- name: Survey
  ansible.builtin.import_playbook: survey.yml

- name: Examine the hosts
  hosts: "{{ query('nodemedic.slurm.orders', 'hosts') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Collect
      ansible.builtin.import_role:
        name: nodemedic.slurm.diagnose
        tasks_from: collect

- name: Judge the evidence
  hosts: "{{ query('nodemedic.slurm.orders', 'leader') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Judge
      ansible.builtin.import_role:
        name: nodemedic.slurm.diagnose
        tasks_from: judge
