---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Prints a run's summary and writes its reports.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
