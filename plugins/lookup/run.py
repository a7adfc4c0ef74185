# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: run
short_description: Read where the current run goes next
version_added: 0.2.0
description:
  - The collection's own roles and playbooks use this. It is no stable interface.
author: The nodemedic.slurm contributors (@nodemedic)
options:
  _terms:
    description:
      - V(hosts_to_examine), V(hosts_in_wave) and V(hosts_to_restore) are the hosts of those plays.
      - V(leader) is the host in whose name the steps for the whole cluster run. V(leader_to_discover),
        V(leader_to_judge), V(leader_to_fence), V(leader_to_record) and V(leader_to_fail) are the same, but empty when
        that step has nothing to do.
      - V(controller) and V(controller_address) say where those steps connect.
      - V(discovered) is the nodes to add to the inventory, and V(fix_roles) the roles that the current host needs.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Visit the hosts of the current wave
  hosts: "{{ query('nodemedic.slurm.run', 'hosts_in_wave') }}"
  tasks: []
"""

RETURN = r"""
_list:
  description: Names. For V(discovered), a C(name), an C(address) and a C(group) for each node.
  type: list
"""

from collections.abc import Callable, Sequence

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._flow.host_steps import EXAMINE, REPAIR, RESTORE, Edits
from ..plugin_utils._flow.workspace import DISCOVERED, HEADER, LEADER_WORK, MAY_HAVE_NEWS, Header
from ..plugin_utils._model.variables import Variables

_TERMS: dict[str, Callable[[Header, str], Sequence[object]]] = {
    "hosts_to_examine": lambda run, _host: EXAMINE.hosts(run.run_id),
    "hosts_in_wave": lambda run, _host: REPAIR.hosts(run.run_id),
    "hosts_to_restore": lambda run, _host: RESTORE.hosts(run.run_id),
    "leader": lambda run, _host: [run.leader],
    "leader_to_discover": lambda run, _host: [run.leader] if DISCOVERED.read() else [],
    "leader_to_judge": lambda run, _host: [run.leader] if LEADER_WORK.read() == "judge" else [],
    "leader_to_fence": lambda run, _host: [run.leader] if LEADER_WORK.read() == "fence" else [],
    "leader_to_record": lambda run, _host: [run.leader] if MAY_HAVE_NEWS.read() else [],
    "leader_to_fail": lambda run, _host: [run.leader] if LEADER_WORK.read() == "fail" else [],
    "controller": lambda run, _host: [run.controller],
    "controller_address": lambda run, _host: [run.controller_address],
    "discovered": lambda run, _host: [
        {"name": name, "address": address, "group": run.compute_group}
        for name, address in (DISCOVERED.read() or {}).items()
    ],
    "fix_roles": lambda run, host: list((REPAIR.request_for(run.run_id, host) or Edits()).by_role),
}


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Variables | None = None, **_options: object) -> list[object]:
        (term,) = terms
        header = HEADER.read()  # There is none under --syntax-check and --list-tasks.
        return [*_TERMS[term](header, (variables or {}).get("inventory_hostname", ""))] if header else []
