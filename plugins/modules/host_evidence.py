#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: host_evidence
short_description: Collect a host's evidence in one call
version_added: 0.1.0
description:
  - Inspects configuration and reduces logs where they lie. It judges nothing, changes nothing and runs no hook.
  - Each subject runs under a deadline, in a process that can be abandoned, so a hung mount costs that subject alone.
  - Pass the result to P(nodemedic.slurm.findings#filter) for a diagnosis.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common.info
  - nodemedic.slurm._common.slurm
options:
  subjects:
    description:
      - The subjects to collect, each with its options.
      - C(hooks) takes C(env) and C(allow_managed), as the variables C(medic_hook_env) and C(medic_allow_managed).
      - C(logs) reads each log once for all subjects. It takes C(needles), which lists by log the texts whose lines
        are returned as C(sightings), and C(for_probes), the texts that other subjects need from slurmd's log.
    type: dict
    default: {hooks: {}}
  node:
    description: The host's NodeName, for C(%n) in paths. By default its short host name.
    type: str
  since:
    description: The time from which logs count, in seconds since the epoch. By default 24 hours ago.
    type: float
  timeout:
    description: Seconds allowed for each subject.
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Look at the Prolog and Epilog
  nodemedic.slurm.host_evidence:
    subjects:
      hooks: {}
  register: collected
"""

RETURN = r"""
evidence:
  description: One key for each subject that answered, whose content is for the collection's rules, and those below.
  returned: success
  type: dict
  contains:
    now: {description: The host's clock (seconds since the epoch)., type: float}
    clock_offset: {description: The least and most seconds that it is ahead of the control node., type: list}
    utc_offset: {description: The host's time zone in seconds east of UTC., type: int}
    errors: {description: What went wrong for each subject that gave no evidence., type: dict}
"""

import time
from typing import Any, Dict

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._collect import collect
from ..module_utils._module import SLURM_ARGS, serve


def gather(module: AnsibleModule) -> Dict[str, Any]:
    params = module.params
    since = time.time() - 86400 if params["since"] is None else params["since"]
    evidence = collect(params["subjects"], params["node"], since, params["slurm_bin_dir"], params["timeout"])
    return {"changed": False, "evidence": evidence}


def main() -> None:
    arguments = {
        **SLURM_ARGS,
        "subjects": {"type": "dict", "default": {"hooks": {}}},
        "node": {"type": "str"},
        "since": {"type": "float"},
        "timeout": {"type": "int", "default": 60},
    }
    serve(AnsibleModule(argument_spec=arguments, supports_check_mode=True), gather)


if __name__ == "__main__":
    main()
