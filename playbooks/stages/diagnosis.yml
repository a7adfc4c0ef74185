---
- name: Survey
  ansible.builtin.import_playbook: survey.yml

- name: Prepare to examine the hosts
  hosts: "{{ query('nodemedic.slurm.run', 'leader_to_judge') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Choose each host's probes
      nodemedic.slurm.run_choose_probes:

- name: Examine the hosts
  hosts: "{{ query('nodemedic.slurm.run', 'hosts_to_examine') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Collect
      ansible.builtin.import_role:
        name: nodemedic.slurm.diagnose
        tasks_from: collect
        rolespec_validate: false

- name: Judge the evidence
  hosts: "{{ query('nodemedic.slurm.run', 'leader_to_judge') }}"
  gather_facts: false
  tags: always
  tasks:
    - name: Find the causes and make a plan
      nodemedic.slurm.run_judge:
