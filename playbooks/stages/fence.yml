---
- name: Begin the first wave
  hosts: "{{ query('nodemedic.slurm.run', 'leader_to_fence') }}"
  strategy: linear
  gather_facts: false
  tags: always
  tasks:
    - name: Fence
      ansible.builtin.import_role:
        name: nodemedic.slurm.resume
        tasks_from: fence
        rolespec_validate: false
