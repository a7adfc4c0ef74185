---
- name: Ask once for all hosts # noqa: run-once[task]
  run_once: true
  block:
    - name: Begin
      ansible.builtin.import_role:
        name: nodemedic.slurm.diagnose
        tasks_from: start
      vars:
        __medic_mode: state

    - name: Read and adjust the controller's memory
      nodemedic.slurm.memory:
        paused: "{{ __medic_controller.request.paused | default(omit) }}"
        note: "{{ __medic_controller.request.note | default(omit) }}"
        reset: "{{ __medic_controller.request.reset }}"
        lift: "{{ __medic_controller.request.lift }}"
        run_id: "{{ __medic_controller.run_id }}"
        state_dir: "{{ __medic_controller.state_dir }}"
        slurm_bin_dir: "{{ __medic_controller.slurm_bin_dir }}"
        lock_wait: "{{ __medic_controller.lock_wait }}"
      delegate_to: "{{ __medic_controller.name }}"
      vars:
        ansible_host: "{{ __medic_controller.address }}"
      become: true
      timeout: "{{ __medic_controller.deadline }}"
      ignore_errors: true
      no_log: true # reasons are raw here; the summary has them masked, and any error
      register: __medic_answer

    - name: Summary
      nodemedic.slurm.run_step:
        step: sum_up_state
