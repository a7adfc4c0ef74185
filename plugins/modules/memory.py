#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: memory
short_description: Read and adjust what the collection remembers on the controller
version_added: 0.1.0
description:
  - With no options it only reads. It can pause all changes, reset the limits, and lift a leftover fence.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common
  - nodemedic.slurm._common.slurm
  - nodemedic.slurm._common.state
  - nodemedic.slurm._common.run
  - nodemedic.slurm._common.lock
options:
  paused:
    description: Whether all changes are paused. By default this is left as it is.
    type: bool
  note:
    description: Why they are paused. Required with O(paused=true).
    type: str
  reset:
    description: Nodes and causes whose attempts, failed first proofs and rollbacks are forgotten, or V(all).
    type: list
    elements: str
    default: []
  lift:
    description: Nodes whose leftover fence is lifted without a proof. One that had been out is drained again first.
    type: list
    elements: str
    default: []
  rolled_back:
    description: Repairs that a person has undone. They are not made again until O(reset) names the target or the cause.
    type: dict
    suboptions:
      run_id: {description: The run that made them., type: str, required: true}
      targets: {description: The nodes and hosts where they were undone., type: list, elements: str, required: true}
"""

EXAMPLES = r"""
- name: Pause during an upgrade
  nodemedic.slurm.memory:
    paused: true
    note: Slurm upgrade until Friday
"""

RETURN = r"""
memory:
  description: The memory afterwards.
  returned: success
  type: dict
  contains:
    format: {description: Its format version., type: int}
    pause: {description: The pause's note and time; or null., type: dict}
    lease: {description: The run that holds the lock; or null., type: dict}
    attempts: {description: The changes and resumes of the last 24 hours., type: list, elements: dict}
    breakers: {description: The causes whose first proof failed., type: dict}
    fences: {description: Each fenced node with its original reason., type: dict}
    restored: {description: Each node that we drained again with its original reason., type: dict}
    rolled_back: {description: The causes whose repair was undone on each target., type: dict}
    unproven: {description: Each host without slurmd whose edit awaits its proof; absent if none., type: dict}
not_lifted:
  description: Each fence that stays although it was to be lifted, and why.
  returned: success
  type: dict
lifted:
  description: The nodes whose fence was lifted.
  returned: success
  type: list
  elements: str
"""

from typing import Mapping

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._controller.state_changes import change_state
from ..module_utils._module import CONTROL_ARGS, serve

ROLLED_BACK = {
    "run_id": {"type": "str", "required": True},
    "targets": {"type": "list", "elements": "str", "required": True},
}


def adjust(module: AnsibleModule) -> Mapping[str, object]:
    return change_state(module.params, module.check_mode)


def main() -> None:
    arguments = {
        **CONTROL_ARGS,
        "paused": {"type": "bool"},
        "note": {"type": "str"},
        "reset": {"type": "list", "elements": "str", "default": []},
        "lift": {"type": "list", "elements": "str", "default": []},
        "rolled_back": {"type": "dict", "options": ROLLED_BACK},
    }
    module = AnsibleModule(argument_spec=arguments, required_if=[("paused", True, ["note"])], supports_check_mode=True)
    serve(module, adjust)


if __name__ == "__main__":
    main()
