---
# For `awx import -f yaml < templates.yml`. docs/awx.md has the steps.
# Set the three names below to those of your organization, project and inventory.
site:
  organization: &organization {type: organization, name: Default}
  project: &project {type: project, name: nodemedic.slurm, organization: *organization}
  inventory: &inventory {type: inventory, name: Slurm, organization: *organization}

  common: &common
    job_type: run
    project: *project
    inventory: *inventory
    become_enabled: true
    forks: 50
    ask_limit_on_launch: true
    survey_enabled: true
  questions:
    - &nodes
      {variable: medic_nodes, type: text, required: false, default: "", min: 0, max: 4096,
       question_name: Nodes, question_description: "A hostlist such as c[01-08]. Empty means all."}
    - &scope
      {variable: medic_scope, type: multiplechoice, required: true, default: all, choices: [all, drained],
       question_name: Scope, question_description: With drained only the nodes that are out are contacted.}
    - &since
      {variable: medic_since, type: text, required: false, default: 24h, min: 0, max: 16,
       question_name: Logs since, question_description: As 90m or 24h or 7d.}

job_templates:
  - <<: *common
    name: Slurm diagnose
    natural_key: &diagnose {type: job_template, name: Slurm diagnose, organization: *organization}
    description: Says why nodes are out or jobs are breaking. Changes nothing.
    playbook: playbooks/diagnose.yml
    allow_simultaneous: true
    related:
      survey_spec: {name: "", description: "", spec: [*nodes, *scope, *since]}

  - <<: *common
    name: Slurm remediate
    natural_key: {type: job_template, name: Slurm remediate, organization: *organization}
    description: Repairs, proves and resumes. Launch it as a check to see the plan.
    playbook: playbooks/remediate.yml
    diff_mode: true
    ask_job_type_on_launch: true
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - *nodes
          - *scope
          - {variable: medic_repair, type: textarea, required: false, default: "", min: 0, max: 4096,
             question_name: Causes to repair, question_description: Cause ids. Empty means all that have a repair.}
          - {variable: medic_max_nodes, type: integer, required: true, default: 25, min: 0, max: 1000,
             question_name: Most nodes changed in an hour, question_description: Over all runs.}

  - <<: *common
    name: Slurm remediate approved
    natural_key: &approved {type: job_template, name: Slurm remediate approved, organization: *organization}
    description: For the workflow. Acts only on what its diagnose job proposed.
    playbook: playbooks/remediate.yml
    extra_vars: "medic_only_approved: true"
    diff_mode: true
    survey_enabled: false

  - <<: *common
    name: Slurm remediate drained
    natural_key: &drained {type: job_template, name: Slurm remediate drained, organization: *organization}
    description: For the schedule. Contacts only the nodes that are out.
    playbook: playbooks/remediate.yml
    extra_vars: "medic_scope: drained"
    diff_mode: true
    survey_enabled: false
    related:
      schedules:
        - name: Every 15 minutes
          natural_key: {type: schedule, name: Every 15 minutes, unified_job_template: *drained}
          rrule: DTSTART:20260101T000000Z RRULE:FREQ=MINUTELY;INTERVAL=15
          enabled: false

  - <<: *common
    name: Slurm resume
    natural_key: {type: job_template, name: Slurm resume, organization: *organization}
    description: Proves the named nodes with a real job and resumes them, whoever drained them.
    playbook: playbooks/resume.yml
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - {<<: *nodes, required: true, min: 1, question_description: "A hostlist such as c[01-08]."}

  - <<: *common
    name: Slurm rollback
    natural_key: {type: job_template, name: Slurm rollback, organization: *organization}
    description: Undoes the file changes of one run.
    playbook: playbooks/rollback.yml
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - {variable: medic_run_id, type: text, required: true, default: "", min: 1, max: 64,
             question_name: Run id, question_description: The last line of that run's summary has it.}
          - *nodes

  - <<: *common
    name: Slurm state
    natural_key: {type: job_template, name: Slurm state, organization: *organization}
    description: Shows the pause, lock, limits and fences, and adjusts them.
    playbook: playbooks/state.yml
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - {variable: medic_pause, type: text, required: false, default: "", min: 0, max: 200,
             question_name: Pause all changes, question_description: Say why.}
          - {variable: medic_unpause, type: multiplechoice, required: true, default: "no", choices: ["no", "yes"],
             question_name: End the pause, question_description: ""}
          - {variable: medic_reset, type: text, required: false, default: "", min: 0, max: 4096,
             question_name: Reset the limits of, question_description: Nodes or cause ids or all.}
          - {variable: medic_lift, type: text, required: false, default: "", min: 0, max: 4096,
             question_name: Lift the leftover fence of, question_description: A hostlist.}

workflow_job_templates:
  - name: Slurm diagnose, approve, remediate
    natural_key: &workflow
      {type: workflow_job_template, name: "Slurm diagnose, approve, remediate", organization: *organization}
    organization: *organization
    survey_enabled: true
    related:
      survey_spec: {name: "", description: "", spec: [*nodes, *scope, *since]}
      workflow_nodes:
        - identifier: remediate
          natural_key: &remediate_step
            {type: workflow_job_template_node, identifier: remediate, workflow_job_template: *workflow}
          unified_job_template: *approved
        - identifier: approve
          natural_key: &approve_step
            {type: workflow_job_template_node, identifier: approve, workflow_job_template: *workflow}
          related:
            create_approval_template:
              name: Apply the repairs that the diagnosis proposes?
              description: The diagnose job's output marks them "remediate can cure this".
              timeout: 14400
            success_nodes: [*remediate_step]
        - identifier: diagnose
          natural_key: {type: workflow_job_template_node, identifier: diagnose, workflow_job_template: *workflow}
          unified_job_template: *diagnose
          related:
            success_nodes: [*approve_step]
