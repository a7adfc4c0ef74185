#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: controller_operation
short_description: Fence, prove, release or record, for a run
version_added: 0.3.0
description:
  - Does the work of M(nodemedic.slurm.node_fence), M(nodemedic.slurm.node_proof) or M(nodemedic.slurm.node_release),
    or adds to the history and to the record of what people were told.
  - Ansible packs each module anew in every run, so the roles use this one for all four.
author: The nodemedic.slurm contributors (@nodemedic)
attributes:
  check_mode:
    description: Changes nothing and submits no job in check mode.
    support: full
  diff_mode:
    description: Shows the fences and the verdicts.
    support: full
options:
  operation:
    description: What to do.
    type: str
    required: true
    choices: [fence, prove, release, record]
  arguments:
    description: The options of the module that does the same, or the records to add.
    type: dict
    default: {}
notes:
  - This is a step of the collection's own roles. Use those, or the playbooks, rather than the step.
"""

EXAMPLES = r"""
- name: Read what people were told
  nodemedic.slurm.controller_operation:
    operation: record
"""

RETURN = r"""
told:
  description: What each channel was last told of each host. Other operations return what their modules do.
  returned: if O(operation=record)
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import serve
from ..module_utils._operations.by_name import OPERATIONS, perform


def main() -> None:
    arguments = {
        "operation": {"type": "str", "required": True, "choices": list(OPERATIONS)},
        "arguments": {"type": "dict", "default": {}},
    }
    # The arguments may hold a site's script or name thousands of nodes, so they stay out of the system's log.
    module = AnsibleModule(argument_spec=arguments, supports_check_mode=True, no_log=True)
    serve(module, lambda module: perform(module.params["operation"], module.params["arguments"], module.check_mode))


if __name__ == "__main__":
    main()
