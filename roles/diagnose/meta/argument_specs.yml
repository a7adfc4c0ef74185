---
argument_specs:
  main:
    short_description: Find why Slurm nodes are out or jobs are breaking
    description: Surveys the controller, collects evidence from each host and makes a plan. It changes nothing.
    options:
      medic_controller:
        description: A host where scontrol has admin rights. By default, the first of the controller group.
        type: str
      medic_controller_group:
        description: The inventory group of the controllers.
        type: str
        default: slurm_controller
      medic_compute_group:
        description: The inventory group of the compute nodes.
        type: str
        default: slurm_compute
      medic_ondemand_group:
        description: The inventory group of the Open OnDemand hosts.
        type: str
        default: ondemand
      medic_discover_nodes:
        description: Take from Slurm the nodes that the inventory lacks, at their NodeAddr. Do not use it with job slices.
        type: bool
        default: false
      medic_nodes:
        description: A Slurm hostlist, or a list of them, that narrows the run. The resume playbook requires it.
        type: raw
      medic_exclude:
        description: A hostlist, or a list of them, to leave out.
        type: raw
      medic_scope:
        description: With V(drained), only nodes that are out of service or behind our fence are contacted.
        type: str
        choices: [all, drained]
        default: all
      medic_since:
        description: How far back logs count, as 90m, 24h or 7d. For a drained node, always back to its drain.
        type: str
        default: 24h
      medic_repair:
        description: The ids of the causes that may be repaired. By default, all that have a repair.
        type: list
        elements: str
      medic_select:
        description: A JMESPath expression that picks, from the list of findings, those to act on.
        type: str
      medic_only_approved:
        description: Act only on what O(medic_proposed) lists.
        type: bool
        default: false
      medic_proposed:
        description: A hostlist for each cause. The diagnose playbook publishes it for the next job of a workflow.
        type: dict
      medic_allow_managed:
        description: Files that may be edited although a comment marks them as managed by a configuration tool.
        type: list
        elements: str
        default: []
      medic_slurm_bin_dir:
        description: The folder that holds scontrol. By default it is found from the running daemon.
        type: str
      medic_state_dir:
        description: The root-only folder for backups on each host, and for the memory on the controller.
        type: str
        default: /var/lib/nodemedic
      medic_probe_timeout:
        description: Seconds allowed for collecting each subject on a host.
        type: int
        default: 60
