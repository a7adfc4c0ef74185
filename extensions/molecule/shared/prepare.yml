---
- name: Break the cluster
  hosts: localhost
  gather_facts: false
  vars_files: [vars/lab.yml]
  tasks:
    - name: Inject the faults, and let real jobs show them
      ansible.builtin.command: "{{ __medic_lab }} inject {{ __medic_faults | join(' ') }}"
      changed_when: true
