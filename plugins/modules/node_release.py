#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: node_release
short_description: Lift the fences that this run put on Slurm nodes
version_added: 0.1.0
description:
  - Reads each node again and lifts its fence, then gives back the lock.
  - An unproven node that had been out of service is first drained with its original reason. So is one that
    has stopped responding, which Slurm might return. Any other that is out is not written to, except that a person's
    reason which Slurm replaced during the proof is put back beside Slurm's.
  - A fence stays up while Slurm may still carry out an order to resume its node.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common
  - nodemedic.slurm._common.slurm
  - nodemedic.slurm._common.state
  - nodemedic.slurm._common.run
  - nodemedic.slurm._common.lock
options:
  nodes:
    description: Nodes that M(nodemedic.slurm.node_fence) fenced under the same O(run_id).
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: The NodeName., type: str, required: true}
      proven: {description: Whether it passed its proof., type: bool, required: true}
  failed_causes:
    description: Causes whose first proof failed, each with its target. They are not tried again for 24 hours.
    type: dict
    default: {}
  doubted_causes:
    description:
      - Causes whose first proof failed in a way that the target's own fault may explain, each with its target.
      - Such a cause is stopped only when this happens on a second target.
    type: dict
    default: {}
  interrupted:
    description: Those of O(nodes) whose proof could not be finished. One that was in service stays in service.
    type: list
    elements: str
    default: []
  hosts:
    description: Hosts without slurmd whose edits under this O(run_id) no longer await a proof.
    type: list
    elements: str
    default: []
    version_added: 0.3.0
"""

EXAMPLES = r"""
- name: Give up on a fenced node
  nodemedic.slurm.node_release:
    nodes:
      - name: c07
        proven: false
"""

RETURN = r"""
nodes:
  description: The result for each node.
  returned: success
  type: list
  elements: dict
  contains:
    name: {description: The NodeName., type: str}
    lifted: {description: Whether its fence was lifted., type: bool}
    code: {description: The kind of hold., type: str, sample: no_room}
    why: {description: Why it was not lifted., type: str}
    next_step: {description: What to do about that., type: str}
    retry_after: {description: Seconds until waiting may end it; null if waiting cannot., type: int}
    node: {description: The node as last read in the form of M(nodemedic.slurm.node_info)., type: dict}
stopped_causes:
  description: Those of O(failed_causes) and O(doubted_causes) that are now stopped.
  returned: success
  type: list
  elements: str
unrecorded:
  description: Why the state folder could not be written, or null. The fences are lifted all the same.
  returned: success
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import serve
from ..module_utils._operations import release


def main() -> None:
    module = AnsibleModule(argument_spec=release.ARGUMENTS, supports_check_mode=True)
    serve(module, lambda module: release.perform(module.params, module.check_mode))


if __name__ == "__main__":
    main()
