---
- name: Verify the cluster
  hosts: localhost
  gather_facts: false
  vars_files: [vars/lab.yml]
  tasks:
    - name: Ask Slurm whether each node is cured or still held
      ansible.builtin.command: "{{ __medic_lab }} verify {{ __medic_faults | join(' ') }}"
      register: __medic_verified
      changed_when: false

    - name: Show each node's end state
      ansible.builtin.debug:
        var: __medic_verified.stdout_lines
