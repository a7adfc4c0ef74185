---
- name: Add to the portal's wrappers
  nodemedic.slurm.ondemand_wrapper:
    path: "{{ item.path }}"
    fixes: "{{ item.fixes | default(omit) }}"
    templates: "{{ item.templates | default(omit) }}"
    checksums: "{{ item.checksums | default(omit) }}"
    home_fallback: "{{ item.home_fallback | default(medic_ondemand_home_fallback | default(none)) or omit }}"
  loop: "{{ medic_repairs }}"
  loop_control:
    label: "{{ item.path }}"
  register: __medic_fix_job_env
