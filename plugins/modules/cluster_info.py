#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: cluster_info
short_description: Survey a Slurm cluster from its controller
version_added: 0.1.0
description:
  - Reads nodes, reservations, held jobs, some settings and the collection's own memory.
  - It makes four calls to slurmctld while every node is in service, however many there are.
  - For the nodes that are out, it also works out whether a proof job could start. It submits no job.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common.info
  - nodemedic.slurm._common.slurm
  - nodemedic.slurm._common.state
  - nodemedic.slurm._common.canary
options:
  out_of_service:
    description: Describe only the nodes that are out of service or behind a fence, and a few of their working peers.
    type: bool
    default: false
  by_request:
    description: A person has asked for nodes to be resumed, so reservations do not count against them.
    type: bool
    default: false
  log_needles:
    description: Texts to look for in slurmctld's log, from the oldest drain of the last week on.
    type: list
    elements: str
    default: []
  with_checks:
    description: Include the jobs of unfinished proofs. A script may hold a site's job wrapper, so set C(no_log).
    type: bool
    default: false
    version_added: 0.3.0
"""

EXAMPLES = r"""
- name: Survey the cluster
  nodemedic.slurm.cluster_info:
  register: survey
"""

RETURN = r"""
cluster:
  description: The survey.
  returned: success
  type: dict
  contains:
    now: {description: The controller's clock (seconds since the epoch)., type: float}
    hostlist: {description: All nodes., type: str, sample: "c[01-32]"}
    nodes: {description: Nodes as M(nodemedic.slurm.node_info) gives them., type: list, elements: dict}
    fenced: {description: The nodes behind one of our fences., type: list, elements: str}
    reserved: {description: The MAINT or OVERLAP reservation of each node that is in one., type: dict}
    config: {description: Some values of C(scontrol show config)., type: dict}
    histories:
      description: For each node whose reason may have replaced others, those; null if they are not known.
      type: dict
    history_gaps: {description: Why each such history is not known., type: dict}
    jobs: {description: The ids of the jobs on each node that is out or fenced., type: dict}
    obstacles:
      description:
        - Why no proof could run on a node that is out or fenced.
        - Each has C(code), C(why), C(next_step) and C(retry_after).
      type: dict
    recent_users: {description: Some users of recent jobs by uid for each closed node and each partition., type: dict}
    answering_since: {description: When each node that had been silent last began to answer., type: dict}
    chances: {description: The retries and reboots of the last 7 days., type: dict}
    held_jobs: {description: The first 200 jobs that Slurm held after a failed launch., type: list, elements: dict}
    conf: {description: The settings of slurm.conf without its secrets; null if it cannot be read here., type: dict}
    sightings: {description: The lines with one of O(log_needles). Repeats are folded., type: list, elements: dict}
    key_tag: {description: Sixteen bits by which to tell whether a node has the same MUNGE key., type: str}
    clock_offset: {description: The least and most seconds that it is ahead of the control node., type: list}
    memory: {description: As M(nodemedic.slurm.memory) gives it; null if it cannot be read., type: dict}
    memory_error: {description: Why the memory cannot be read., type: str}
"""

from typing import Mapping

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._controller.proof_job import Canary
from ..module_utils._controller.state import without_checks
from ..module_utils._controller.store import Store
from ..module_utils._controller.survey import survey
from ..module_utils._module import CANARY_ARGS, SLURM_ARGS, STATE_ARGS, serve
from ..module_utils._slurm.client import Slurm


def read_cluster(module: AnsibleModule) -> Mapping[str, object]:
    params = module.params
    slurm, store, canary = Slurm(params["slurm_bin_dir"]), Store(params["state_dir"]), Canary(**params["canary"])
    cluster = survey(slurm, store, params["out_of_service"], canary, params["by_request"], params["log_needles"])
    if cluster["memory"] and not params["with_checks"]:
        cluster["memory"] = without_checks(cluster["memory"])
    return {"changed": False, "cluster": cluster}


def main() -> None:
    arguments = {
        **SLURM_ARGS,
        **STATE_ARGS,
        **CANARY_ARGS,
        "out_of_service": {"type": "bool", "default": False},
        "log_needles": {"type": "list", "elements": "str", "default": []},
        "by_request": {"type": "bool", "default": False},
        "with_checks": {"type": "bool", "default": False},
    }
    serve(AnsibleModule(argument_spec=arguments, supports_check_mode=True), read_cluster)


if __name__ == "__main__":
    main()
