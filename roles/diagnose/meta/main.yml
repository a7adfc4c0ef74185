---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Finds why Slurm nodes are out or jobs are breaking, and changes nothing.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
