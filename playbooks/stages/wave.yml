---
# Every play here has the tag "always": a wave that is begun must be finished.
- name: Fence
  hosts: "{{ query('nodemedic.slurm.orders', 'busy_leader') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Fence
      ansible.builtin.import_role:
        name: nodemedic.slurm.resume
        tasks_from: fence

- name: Repair
  hosts: "{{ query('nodemedic.slurm.orders', 'hosts') }}"
  gather_facts: false
  tags: always
  become: true
  timeout: 600
  ignore_errors: true
  ignore_unreachable: true
  vars:
    __medic_orders: "{{ lookup('nodemedic.slurm.orders', 'host') }}"
  module_defaults:
    group/nodemedic.slurm.edit:
      run_id: "{{ __medic_orders.run_id }}"
      state_dir: "{{ __medic_orders.state_dir }}"
      allow_managed: "{{ __medic_orders.allow_managed }}"
  tasks:
    - name: Apply the planned repairs
      ansible.builtin.include_role:
        name: nodemedic.slurm.{{ __medic_role }}
        rolespec_validate: false # done once, when the run began
      vars:
        medic_repairs: "{{ __medic_orders.repairs[__medic_role] }}"
      loop: "{{ __medic_orders.repairs | list }}"
      loop_control:
        loop_var: __medic_role

- name: Prove
  hosts: "{{ query('nodemedic.slurm.orders', 'busy_leader') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Prove
      ansible.builtin.import_role:
        name: nodemedic.slurm.resume
        tasks_from: prove

- name: Run health checks
  hosts: "{{ query('nodemedic.slurm.orders', 'hosts') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Check
      ansible.builtin.import_role:
        name: nodemedic.slurm.resume
        tasks_from: health_check

- name: Release
  hosts: "{{ query('nodemedic.slurm.orders', 'busy_leader') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Release
      ansible.builtin.import_role:
        name: nodemedic.slurm.resume
        tasks_from: release
