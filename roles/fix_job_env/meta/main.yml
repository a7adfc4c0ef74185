---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Gives Open OnDemand sessions and their steps a whole environment.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
