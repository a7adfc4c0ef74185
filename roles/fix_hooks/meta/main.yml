---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Repairs Slurm Prolog and Epilog scripts.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
