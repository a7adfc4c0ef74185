#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: node_proof
short_description: Prove Slurm nodes with real jobs, and resume those that pass
version_added: 0.1.0
description:
  - Fences each node, resumes it, runs a job on all that is free there, waits for its Epilog, reads the node again
    and lifts the fence. The nodes are proven side by side, and no user's job can start on one before it has passed.
  - No job of the proof preempts another. A node where none could start is held as it is.
  - A node that fails is drained with its original reason. One that someone drains meanwhile is left as they left it.
  - It resumes whoever drained the node, and passes over a node that is in service.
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
    description: What to prove.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: A NodeName or host name., type: str, required: true}
      is_node:
        description: False for a host without slurmd, whose checks run on any node. Needs O(fenced=true).
        type: bool
        default: true
      cpus_free:
        description: Its free CPUs when its logs were read. If a job has ended since, it is not resumed.
        type: int
      jobs:
        description: The ids of the jobs that it had when its logs were read. If one has ended, it is not resumed.
        type: list
        elements: str
      checks:
        description: More batch jobs, run one after another, each of which must exit 0.
        type: list
        elements: dict
        default: []
        suboptions:
          name: {description: What it proves., type: str, required: true}
          script: {description: The batch script., type: str, required: true}
          user: {description: Who runs it if not O(canary.user)., type: str}
          args: {description: More arguments for C(sbatch)., type: list, elements: str}
          exit_codes: {description: What each other exit code means., type: dict}
          inconclusive: {description: Exit codes that prove nothing either way., type: list, elements: int}
          minutes: {description: Its time limit., type: int, default: 2}
          optional: {description: Go on without it if it cannot run., type: bool, default: false}
  fenced:
    description:
      - The caller has run M(nodemedic.slurm.node_fence) and will run M(nodemedic.slurm.node_release), so only resume
        and prove.
    type: bool
    default: false
  timeout:
    description: Seconds allowed for each job, from submission to the end of its Epilog.
    type: int
    default: 300
  proof_script:
    description: The text of a batch script of your own, which runs on each node as one more job and must exit 0.
    type: str
notes:
  - The HealthCheckProgram must run on the node itself, so this module cannot run it. The C(resume) role does.
"""

EXAMPLES = r"""
- name: Prove two nodes and resume them
  nodemedic.slurm.node_proof:
    targets:
      - name: c07
      - name: c08
"""

RETURN = r"""
targets:
  description: The result for each target that needed a proof. A failed proof does not fail the task.
  returned: success
  type: list
  elements: dict
  contains:
    name: {description: The target., type: str}
    verdict:
      description:
        - V(passed) or V(failed); V(untested) if no job could run; V(out) if the node left service meanwhile.
        - V(held) if it was not touched; V(planned) in check mode.
      type: str
    why: {description: The jobs that passed or what went wrong., type: str}
    hold:
      description: What kept a proof from running, with C(code), C(why), C(next_step) and C(retry_after); or null.
      type: dict
    lifted: {description: Whether the fence that this task raised is gone again., type: bool}
    jobs: {description: The id and user and check of each job., type: list, elements: dict}
    skipped: {description: Why each optional check did not run., type: dict}
    node: {description: The node as last read in the form of M(nodemedic.slurm.node_info)., type: dict}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import BUDGET_ARGS, serve
from ..module_utils._operations import prove, resume


def main() -> None:
    arguments = {**prove.ARGUMENTS, **BUDGET_ARGS, "fenced": {"type": "bool", "default": False}}
    module = AnsibleModule(argument_spec=arguments, supports_check_mode=True)
    perform = prove.perform if module.params["fenced"] else resume.perform
    serve(module, lambda module: perform(module.params, module.check_mode))


if __name__ == "__main__":
    main()
