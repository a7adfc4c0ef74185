---
argument_specs:
  main:
    short_description: Start a slurmd or MUNGE that died
    description: Alone, it starts the daemons that it is given, with no fence and no proof.
    options:
      medic_repairs:
        description: The daemons, in order. The remediate playbook passes those of its plan.
        type: list
        elements: dict
        default: []
        options:
          name:
            description: The unit.
            type: str
            required: true
            choices: [munge, slurmd]
      medic_site_reasons:
        description: The site's own drain reasons. A node that has one is explained and held, even if Slurm wrote it.
        type: list
        elements: dict
        default: []
        options:
          reason:
            description: The whole reason, in any case. C(*) stands for any text, and nothing else is special.
            type: str
            required: true
          explanation:
            description: What it means.
            type: str
            required: true
          advice:
            description: What to do next.
            type: str
          tool:
            description: The program that writes it. Without one, it counts as a person's.
            type: str
      medic_site_signatures:
        description: The site's own log lines to look for. They explain and hold, and never resume or drain a node.
        type: list
        elements: dict
        default: []
        options:
          name:
            description: A short name for reports.
            type: str
            required: true
          text:
            description: Part of the line, exactly as it is logged.
            type: str
            required: true
          log:
            description: V(slurmd), V(kernel), the name of a systemd unit, or the absolute path of a log file.
            type: str
            default: slurmd
          explanation:
            description: What it means.
            type: str
            required: true
          advice:
            description: What to do next.
            type: str
          hold:
            description: Whether a node that logged it may be neither repaired nor resumed unasked.
            type: bool
            default: true
