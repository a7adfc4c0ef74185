---
- name: Tell and record
  hosts: "{{ query('nodemedic.slurm.run', 'leader_to_record') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Record
      ansible.builtin.import_role:
        name: nodemedic.slurm.report
        tasks_from: record
        rolespec_validate: false

- name: Report
  hosts: "{{ query('nodemedic.slurm.run', 'leader') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: nodemedic.slurm.report
        tasks_from: summary
        rolespec_validate: false

- name: Fail if asked to
  hosts: "{{ query('nodemedic.slurm.run', 'leader_to_fail') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Fail
      ansible.builtin.import_role:
        name: nodemedic.slurm.report
        tasks_from: fail
        rolespec_validate: false
