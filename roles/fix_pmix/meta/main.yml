---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Works round Slurm's PMIx shared-memory permission fault.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
