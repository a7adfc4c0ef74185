---
- name: Repair the hooks
  nodemedic.slurm.hook_repair:
    path: "{{ item.path }}"
    fixes: "{{ item.fixes | default(omit) }}"
    variables: "{{ item.variables | default(omit) }}"
    content: "{{ lookup('ansible.builtin.file', item.source, rstrip=false) if 'source' in item else omit }}"
  loop: "{{ medic_repairs }}"
  loop_control:
    label: "{{ item.path }}"
  register: __medic_fix_hooks
