---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Diagnoses logs and pasted output, with no cluster.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
