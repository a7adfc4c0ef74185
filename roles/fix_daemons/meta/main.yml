---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Starts a slurmd or MUNGE that died.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
