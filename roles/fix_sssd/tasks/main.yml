---
- name: Set the options of SSSD
  nodemedic.slurm.sssd_option:
    domain: "{{ item.domain }}"
    search_timeout: "{{ item.search_timeout | default(omit) }}"
    options: "{{ item.options | default(omit) }}"
  loop: "{{ medic_repairs }}"
  loop_control:
    label: "{{ item.domain }}"
  register: __medic_fix_sssd
