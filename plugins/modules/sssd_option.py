#!/usr/bin/python
# Copyright: The nodemedic.slurm contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

DOCUMENTATION = r"""
module: sssd_option
short_description: Set options of an SSSD domain, and keep SSSD running
version_added: 0.1.0
description:
  - Edits C(/etc/sssd/sssd.conf), or the file in C(conf.d) that would override it, keeping its mode and other lines.
  - Checks the values, the files' modes and, where C(sssctl) is installed, the options' names before it writes.
  - Restarts SSSD if it was running, and puts the old file back if it does not come up. The cache is left alone.
author: The nodemedic.slurm contributors (@nodemedic)
extends_documentation_fragment:
  - nodemedic.slurm._common
  - nodemedic.slurm._common.state
  - nodemedic.slurm._common.run
  - nodemedic.slurm._common.edit
options:
  domain:
    description: An active domain, as in C([domain/NAME]).
    type: str
    required: true
  search_timeout:
    description:
      - Raise C(ldap_search_timeout) to this many seconds. A higher value is kept.
      - At most 24, since a login makes five searches and Slurm waits 120 seconds for it.
    type: int
  options:
    description: Options to set as given. They show in diffs and logs, so a password is refused.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Wait longer for a slow directory, and name a second server
  nodemedic.slurm.sssd_option:
    domain: default
    search_timeout: 15
    options:
      ldap_backup_uri: ldaps://ldap2.example.org
"""

RETURN = r"""
path:
  description: The file that was edited.
  returned: changed
  type: str
patch:
  description: The changed lines.
  returned: changed
  type: str
backup_file:
  description: The backup, for M(nodemedic.slurm.file_rollback).
  returned: changed, outside check mode
  type: str
"""

from typing import Any, Dict

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._files.editor import apply_edit
from ..module_utils._module import EDIT_ARGS, serve
from ..module_utils._sssd.edit import plan_edit
from ..module_utils._sssd.values import is_secret


def set_options(module: AnsibleModule) -> Dict[str, Any]:
    params = module.params
    module.no_log_values.update(str(value) for key, value in params["options"].items() if value and is_secret(key))
    edit = plan_edit(params["domain"], params["options"], params["search_timeout"])
    return {**apply_edit(module, edit), "path": edit.path} if edit else {"changed": False}


def main() -> None:
    arguments = {
        **EDIT_ARGS,
        "domain": {"type": "str", "required": True},
        "search_timeout": {"type": "int"},
        "options": {"type": "dict", "default": {}},
    }
    serve(AnsibleModule(argument_spec=arguments, supports_check_mode=True), set_options)


if __name__ == "__main__":
    main()
