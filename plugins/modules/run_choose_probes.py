#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: run_choose_probes
short_description: Decide what a run asks of each host
version_added: 0.3.0
description:
  - Asks every subject which of its probes a host needs, from what the survey showed of it.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common.step
"""

EXAMPLES = r"""
- name: Choose each host's probes
  nodemedic.slurm.run_choose_probes:
"""

RETURN = r""" # """
