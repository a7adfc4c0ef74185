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
    description: Nodes whose attempts are forgotten, causes whose failed first proof is forgotten, or V(all).
    type: list
    elements: str
    default: []
  lift:
    description: Nodes whose leftover fence is lifted without a proof. One that had been out is drained again first.
    type: list
    elements: str
    default: []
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
lifted:
  description: The nodes whose fence was lifted.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._controller.housekeeping import keep_house
from ..module_utils._module import CONTROL_ARGS, serve


def main() -> None:
    arguments = {
        **CONTROL_ARGS,
        "paused": {"type": "bool"},
        "note": {"type": "str"},
        "reset": {"type": "list", "elements": "str", "default": []},
        "lift": {"type": "list", "elements": "str", "default": []},
    }
    module = AnsibleModule(argument_spec=arguments, required_if=[("paused", True, ["note"])], supports_check_mode=True)
    serve(module, keep_house)


if __name__ == "__main__":
    main()
