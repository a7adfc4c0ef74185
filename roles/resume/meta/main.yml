---
galaxy_info:
  author: The nodemedic.slurm contributors
  description: Proves Slurm nodes with a real job behind a fence, then resumes them.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
