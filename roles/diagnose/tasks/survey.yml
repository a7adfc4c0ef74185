---
- name: Begin
  ansible.builtin.import_tasks: start.yml

- name: Ask the controller about its nodes
  nodemedic.slurm.cluster_info:
    out_of_service: "{{ __medic_controller.request.out_of_service }}"
    state_dir: "{{ __medic_controller.state_dir }}"
    slurm_bin_dir: "{{ __medic_controller.slurm_bin_dir }}"
  delegate_to: "{{ __medic_controller.name }}"
  vars:
    # A templated ansible_host would be rendered for the leader, and send the task there.
    ansible_host: "{{ __medic_controller.address }}"
  become: true
  timeout: 400
  ignore_errors: true
  ignore_unreachable: true
  no_log: true # reasons are raw here; the summary has them masked, and any error
  register: __medic_answer

- name: Choose the hosts to examine
  nodemedic.slurm.run_step:
    step: choose_hosts

- name: Add the nodes that were taken from Slurm
  ansible.builtin.add_host:
    name: "{{ item.name }}"
    ansible_host: "{{ item.address }}"
    groups: "{{ __medic_controller.request.group }}"
  loop: "{{ __medic_controller.request.discovered }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false
