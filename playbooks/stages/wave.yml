---
# No host can drop out of this play, since a wave that is begun must be finished. The report says what failed.
- name: Cure a wave of nodes
  hosts: "{{ query('nodemedic.slurm.run', 'hosts_in_wave') }}"
  strategy: linear
  gather_facts: false
  tags: always
  ignore_errors: true
  ignore_unreachable: true
  tasks:
    - name: Apply the planned repairs
      ansible.builtin.include_role:
        name: nodemedic.slurm.{{ __medic_role }}
        rolespec_validate: false # The plan wrote the role's items.
        apply:
          become: true
          timeout: 600
      vars:
        __medic_in_wave: true
      loop: "{{ query('nodemedic.slurm.run', 'fix_roles') }}"
      loop_control:
        loop_var: __medic_role

    - name: Prove and release
      ansible.builtin.import_role:
        name: nodemedic.slurm.resume
        tasks_from: prove
        rolespec_validate: false

    - name: Fence the next wave
      ansible.builtin.import_role:
        name: nodemedic.slurm.resume
        tasks_from: fence
        rolespec_validate: false
      when: __medic_another_wave | default(false)
