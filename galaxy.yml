---
namespace: nodemedic
name: slurm
version: 0.3.0
readme: README.md
authors:
  - The nodemedic.slurm contributors
description: Finds why Slurm nodes are out, repairs the cause, proves it with a real job and resumes them.
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, monitoring, hpc, slurm]
repository: https://github.com/nodemedic/slurm
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - collections
  - extensions/molecule
  - medic-report
  - playbooks/collections
  - pyproject.toml
  - tests
