---
# The playbooks run these parts as plays of their own, which is faster on a large cluster.
- name: Survey the cluster # noqa: run-once[task]
  ansible.builtin.import_tasks: survey.yml
  run_once: true

- name: Add the nodes that the inventory lacks
  ansible.builtin.import_tasks: discover.yml

- name: Choose each host's probes # noqa: run-once[task]
  nodemedic.slurm.run_choose_probes:
  run_once: true

- name: Examine the hosts
  ansible.builtin.import_tasks: collect.yml

- name: Find the causes and make a plan # noqa: run-once[task]
  nodemedic.slurm.run_judge:
    return_findings: true
  run_once: true
  register: __medic_judged

- name: Leave the findings in medic_findings # noqa: run-once[task]
  ansible.builtin.set_fact:
    medic_findings: "{{ __medic_judged.findings }}"
  run_once: true
