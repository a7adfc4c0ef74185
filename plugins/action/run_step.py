# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes in what the tasks before it did, and gives the next their orders."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from ..plugin_utils import _survey as survey
from ..plugin_utils import _waves as waves
from ..plugin_utils._action import LocalAction, Variables, registered
from ..plugin_utils._run import Orders, Run, load_run, publish, read_orders, save_run
from ..plugin_utils._settings import plain
from ..plugin_utils._targets import Inventory


def _answer(variables: Variables) -> dict[str, Any]:
    """What the last module on the controller returned."""
    return registered(variables, variables["inventory_hostname"], "__medic_answer")


def _inventory(run: Run, variables: Variables) -> Inventory:
    settings, hostvars = vars(run.site.settings), variables["hostvars"]
    groups = {role: settings[f"{role}_group"] for role in ("compute", "controller", "ondemand")}
    limit = set(plain(variables["ansible_play_hosts_all"]))
    if hostvars.raw_get(run.controller).get("medic_outside_inventory"):
        limit.discard(run.controller)
    return Inventory(
        roles={role: plain(variables["groups"].get(group, [])) for role, group in groups.items()},
        limit=limit,
        address_of=lambda host: str(hostvars[host].get("ansible_host", host)),
    )


def _judge(run: Run, variables: Variables) -> Orders:
    return survey.judge(run, read_orders("hosts"), lambda host: registered(variables, host, "__medic_evidence"))


_STEPS: dict[str, Callable[[Run, Variables], Orders]] = {
    "choose_hosts": lambda run, variables: survey.ask_hosts(run, _answer(variables), _inventory(run, variables)),
    "judge": _judge,
    "choose_wave": lambda run, _variables: waves.ask_fence(run),
    "assign_repairs": lambda run, variables: waves.ask_repairs(run, _answer(variables)),
    "choose_proofs": lambda run, variables: waves.ask_proof(run, functools.partial(registered, variables)),
    "assign_health_checks": lambda run, variables: waves.ask_health_checks(run, _answer(variables)),
    "choose_releases": lambda run, variables: waves.ask_release(run, functools.partial(registered, variables)),
    "end_wave": lambda run, variables: waves.end_wave(run, _answer(variables)),
}


class ActionModule(LocalAction):
    ARGUMENTS: ClassVar[dict[str, Any]] = {"step": {"required": True, "choices": list(_STEPS)}}

    def perform(self, arguments: dict[str, Any], variables: Variables) -> dict[str, Any]:
        run = load_run()
        orders = _STEPS[arguments["step"]](run, variables)
        save_run(run)
        publish(run, orders)
        return {}
