---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Undoes the file changes of one run.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
