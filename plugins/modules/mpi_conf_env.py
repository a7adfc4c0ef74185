#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: mpi_conf_env
short_description: Set environment variables for PMIx steps in Slurm's mpi.conf
version_added: 0.1.0
description:
  - Merges variables into C(PMIxEnv) in the C(mpi.conf) that slurmd reads, and keeps the rest of the file.
  - It then reloads slurmd, which running jobs survive. If slurmd does not stay up, the old file is put back.
  - Where nodes share the file, a slurmd that has not read another node's edit is reloaded too.
  - It changes nothing while C(slurm.conf) or C(mpi.conf) has an error that would stop slurmd, or while the node is
    DOWN, since a reload can return it to service. It never starts a slurmd that was not running.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common
  - nodemedic.slurm._common.slurm
  - nodemedic.slurm._common.state
  - nodemedic.slurm._common.run
  - nodemedic.slurm._common.edit
options:
  variables:
    description:
      - The variables. Every user's tasks receive them, so they are no place for a secret.
      - A value may hold letters, digits and C(_,.:^/@+=%-).
    type: dict
    required: true
  path:
    description:
      - Edit this file instead, and reload nothing. This is for the controller of a configless cluster, or an image.
    type: path
  node:
    description: This host's NodeName. By default, its short host name.
    type: str
"""

EXAMPLES = r"""
- name: Keep PMIx out of shared memory on a compute node
  nodemedic.slurm.mpi_conf_env:
    variables:
      PMIX_MCA_gds: hash

- name: Do the same on a configless controller, for its next reconfigure
  nodemedic.slurm.mpi_conf_env:
    path: /etc/slurm/mpi.conf
    variables:
      PMIX_MCA_gds: hash
"""

RETURN = r"""
path:
  description: The file that holds C(PMIxEnv). It may be one that C(mpi.conf) includes.
  returned: success
  type: str
reloaded:
  description: Whether slurmd was reloaded, or in check mode would be.
  returned: success
  type: bool
patch:
  description: The changed lines.
  returned: when the file changed
  type: str
backup_file:
  description: The backup, for M(nodemedic.slurm.file_rollback).
  returned: when the file changed, outside check mode
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import EDIT_ARGS, SLURM_ARGS, serve
from ..module_utils._pmix.repair import set_variables


def main() -> None:
    arguments = {
        **EDIT_ARGS,
        **SLURM_ARGS,
        "variables": {"type": "dict", "required": True},
        "path": {"type": "path"},
        "node": {"type": "str"},
    }
    serve(AnsibleModule(argument_spec=arguments, supports_check_mode=True), set_variables)


if __name__ == "__main__":
    main()
