---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Shows and adjusts what the controller remembers.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
