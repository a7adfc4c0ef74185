---
argument_specs:
  main:
    short_description: Show and adjust what the controller remembers
    description: With none of these set, it only shows.
    options:
      medic_pause:
        description: A note. Setting it pauses all changes, by every run.
        type: str
      medic_unpause:
        description: End the pause.
        type: bool
        default: false
      medic_reset:
        description: Nodes whose attempts are forgotten, causes whose failed first proof is forgotten, or V(all).
        type: raw
      medic_lift:
        description: A hostlist of nodes whose leftover fence is lifted unproven. One that had been out is drained first.
        type: raw
