#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: run_step
short_description: Advance a run by one step
version_added: 0.1.0
description:
  - Takes in what the tasks before it registered, and leaves orders for those after it, which they read with
    P(nodemedic.slurm.orders#lookup).
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common.step
options:
  step:
    description: The step. They are listed in the order in which they run.
    type: str
    required: true
    choices:
      - choose_hosts
      - judge
      - choose_wave
      - assign_repairs
      - choose_proofs
      - assign_health_checks
      - choose_releases
      - end_wave
      - sum_up_rollback
      - sum_up_state
"""

EXAMPLES = r"""
- name: Turn the evidence into findings and a plan
  nodemedic.slurm.run_step:
    step: judge
"""

RETURN = ""
