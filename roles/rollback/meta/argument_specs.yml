---
argument_specs:
  main:
    short_description: Undo the file changes of one run
    description: It also takes the variables of the diagnose role that choose hosts.
    options:
      medic_run_id:
        description: The run to undo, as its summary and report name it. The rollback playbook requires it.
        type: str
