#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: node_fence
short_description: Keep users off Slurm nodes that are about to be repaired
version_added: 0.1.0
description:
  - Takes the lock, reads each node again, applies the limits, checks that a proof job could start, records the
    node's reason and puts it in a reservation of its own.
  - The fence does not expire. Follow this with M(nodemedic.slurm.node_proof) and M(nodemedic.slurm.node_release),
    under the same O(run_id).
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common
  - nodemedic.slurm._common.slurm
  - nodemedic.slurm._common.state
  - nodemedic.slurm._common.run
  - nodemedic.slurm._common.lock
  - nodemedic.slurm._common.canary
  - nodemedic.slurm._common.budget
options:
  targets:
    description: What is to be changed, in order of preference. Nodes that can be proven and are idle go first.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: A NodeName or host name., type: str, required: true}
      is_node:
        description: False for a host without slurmd, which counts against the limits but has no fence.
        type: bool
        default: true
      expect:
        description:
          - What the diagnosis saw; the node is held if that has changed.
          - C(stamp) has C(reason), C(user) and C(time), or is null for a node in service. C(fenced) is a boolean,
            which for a host without slurmd says whether an edit there awaits its proof.
          - C(cpus_free) and C(jobs), a list of ids, if given, show whether a job has ended on a drained node since.
        type: dict
      causes:
        description: The causes to be repaired. For each that is not in O(proven_causes), one target is admitted.
        type: list
        elements: str
      users: {description: More users who will run proof jobs., type: list, elements: str}
      proof_optional: {description: Admit a node in service even if no job can start on it., type: bool, default: false}
      presumed:
        description:
          - For a node in service whose slurmd is dead, the C(reason), C(user) and C(time) to drain it with if its
            proof fails. It is admitted even with no room for a proof, and at once if it has jobs.
        type: dict
      undo: {description: Only take over a leftover fence so that it can be released., type: bool, default: false}
      retry:
        description: No cause is known to be gone. A node is proven so only once in 7 days.
        type: bool
        default: false
      checks:
        description:
          - The jobs that will prove the node's edits, as M(nodemedic.slurm.node_proof) takes them.
          - They are kept with the fence, so that a later run can finish the proof if this one is killed.
        type: list
        elements: dict
        version_added: 0.3.0
        suboptions:
          name: {description: What it proves., type: str, required: true}
          script: {description: The batch script., type: str, required: true}
          user: {description: Who runs it., type: str}
          args: {description: More arguments for C(sbatch)., type: list, elements: str}
          exit_codes: {description: What each other exit code means., type: dict}
          inconclusive: {description: Exit codes that prove nothing either way., type: list, elements: int}
          minutes: {description: Its time limit., type: int, default: 2}
          optional: {description: Go on without it if it cannot run., type: bool, default: false}
  proven_causes:
    description: Causes whose first proof has passed.
    type: list
    elements: str
    default: []
  by_request:
    description: A person asked for these nodes, so flapping, failed first proofs and maintenance do not hold them.
    type: bool
    default: false
  holder:
    description: Identifies this run's process in the lock.
    type: str
    default: ""
"""

EXAMPLES = r"""
- name: Fence a node before working on it
  nodemedic.slurm.node_fence:
    targets:
      - name: c07
"""

RETURN = r"""
targets:
  description: The answer for each target.
  returned: success
  type: list
  elements: dict
  contains:
    name: {description: The target., type: str}
    status: {description: V(admitted) or V(held) or V(deferred) until a first proof has passed., type: str}
    fenced: {description: Whether this run now holds a fence on it and must release it., type: bool}
    first_of: {description: The causes for which it goes first., type: list, elements: str}
    code: {description: The kind of hold., type: str, sample: no_room}
    why: {description: Why it is held., type: str}
    next_step: {description: What to do about that., type: str}
    retry_after: {description: Seconds until waiting may end it; null if waiting cannot., type: int}
locked_by:
  description: The C(run_id), C(holder) and C(expires) of the run whose lock kept this one out; or null.
  returned: success
  type: dict
error:
  description: What stopped the work halfway, or null. The targets that it did not reach are held.
  returned: success
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import serve
from ..module_utils._operations import fence


def main() -> None:
    module = AnsibleModule(argument_spec=fence.ARGUMENTS, supports_check_mode=True)
    serve(module, lambda module: fence.perform(module.params, module.check_mode))


if __name__ == "__main__":
    main()
