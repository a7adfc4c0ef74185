#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: run_start
short_description: Validate the settings and begin a run
version_added: 0.1.0
description:
  - Reads the C(medic_*) variables once, for the whole cluster, and fails on a bad one before any host is contacted.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common.step
options:
  mode:
    description: The playbook that is running.
    type: str
    required: true
    choices: [diagnose, remediate, resume, state, explain, rollback]
"""

EXAMPLES = r"""
- name: Begin a diagnosis
  nodemedic.slurm.run_start:
    mode: diagnose
"""

RETURN = r"""
run_id:
  description: The run's id.
  returned: success
  type: str
"""
