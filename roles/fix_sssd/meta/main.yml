---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Fits the search timeout of SSSD to a slow directory.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
