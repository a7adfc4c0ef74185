---
- name: Destroy the cluster
  hosts: localhost
  gather_facts: false
  vars_files: [vars/lab.yml]
  tasks:
    - name: Remove its hosts
      ansible.builtin.command: "{{ __medic_lab }} down"
      changed_when: true

    - name: Remove its inventory
      ansible.builtin.file:
        path: "{{ __medic_inventory }}/lab"
        state: absent
