---
argument_specs:
  main:
    short_description: Diagnose logs and pasted output, with no cluster
    description: Runs on the control node. The role nodemedic.slurm.report then gives the result.
    options:
      medic_evidence:
        description:
          The file or folder that C(explain) reads, from where ansible-playbook was started. V(example) is a ticket that
          comes with the collection.
        type: path
