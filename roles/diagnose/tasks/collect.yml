---
- name: Collect evidence
  nodemedic.slurm.host_evidence:
    subjects: "{{ __medic_orders.subjects }}"
    node: "{{ __medic_orders.node }}"
    since: "{{ __medic_orders.since }}"
    timeout: "{{ __medic_orders.timeout }}"
    slurm_bin_dir: "{{ __medic_orders.slurm_bin_dir }}"
  become: true
  timeout: "{{ __medic_orders.deadline }}"
  ignore_errors: true
  ignore_unreachable: true
  no_log: true # it may hold a site's job wrapper, and AWX would store it for every host; errors are in the summary
  register: __medic_evidence
