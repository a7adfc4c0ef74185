---
# Cluster-wide steps run in the name of a leader, the first host within the limit, without connecting to it.
# Unlike run_once or a play on localhost, that survives --limit, dead hosts and job slices.
# The filter in this name makes Ansible load its filters once, where each task's worker would load them again.
- name: Survey the cluster for {{ __medic_mode | default('diagnose') }}
  hosts: all
  strategy: linear
  serial: [1, 100%]
  gather_facts: false
  tags: always
  tasks:
    - name: Survey
      ansible.builtin.import_role:
        name: nodemedic.slurm.diagnose
        tasks_from: survey
        rolespec_validate: false # The first step checks the settings, so no stage need read a role's spec.
      vars:
        __medic_hosts: play

    - name: Leave the other hosts out
      ansible.builtin.meta: end_play

- name: Add the nodes that the inventory lacks
  hosts: "{{ query('nodemedic.slurm.run', 'leader_to_discover') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Discover
      ansible.builtin.import_role:
        name: nodemedic.slurm.diagnose
        tasks_from: discover
        rolespec_validate: false
