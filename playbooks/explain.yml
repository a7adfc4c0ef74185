---
# Diagnoses the file or folder medic_evidence. It needs no cluster, root or inventory, and connects to nothing.
- name: Explain
  hosts: localhost,all # a limit may leave localhost out; any one host lends its name
  strategy: linear
  serial: [1, 100%]
  gather_facts: false
  tags: always
  tasks:
    - name: Diagnose the evidence
      ansible.builtin.import_role:
        name: nodemedic.slurm.explain
        rolespec_validate: false # its first step does that, and takes a survey's empty answers

    - name: Report
      ansible.builtin.import_role:
        name: nodemedic.slurm.report
        tasks_from: summary

    - name: Fail if asked to
      ansible.builtin.import_role:
        name: nodemedic.slurm.report
        tasks_from: fail

    - name: Leave the other hosts out
      ansible.builtin.meta: end_play
