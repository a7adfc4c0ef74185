---
- name: Add the nodes that were taken from Slurm
  ansible.builtin.add_host:
    name: "{{ item.name }}"
    ansible_host: "{{ item.address }}"
    groups: "{{ item.group }}"
  loop: "{{ query('nodemedic.slurm.run', 'discovered') }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false
