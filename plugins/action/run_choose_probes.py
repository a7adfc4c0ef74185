# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides what each host is asked.

It is a task of its own so that the rules are compiled once, in Ansible's main process, and never in an idle run.
"""

from __future__ import annotations

from ..plugin_utils._flow.action import LocalAction, TaskResult
from ..plugin_utils._flow.examination import evidence_requests
from ..plugin_utils._flow.host_steps import EXAMINE
from ..plugin_utils._flow.workspace import load_run
from ..plugin_utils._model.variables import Variables


class ActionModule(LocalAction):
    def perform(self, arguments: Variables) -> TaskResult:
        run = load_run()
        EXAMINE.ask(run.id, evidence_requests(run.snapshot))
        return {}
