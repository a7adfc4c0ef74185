#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: run_explain
short_description: Diagnose logs and pasted output, with no cluster
version_added: 0.1.0
description:
  - Reads the file or folder C(medic_evidence) on the control node, and leaves the findings for the report.
  - M(nodemedic.slurm.run_start) must come first.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common.step
"""

EXAMPLES = r"""
- name: Read the evidence
  nodemedic.slurm.run_explain:
"""

RETURN = r"""
findings:
  description: How many findings there are.
  returned: success
  type: int
"""
