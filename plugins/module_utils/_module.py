"""What every module's `main` shares."""

from typing import Callable, Mapping

from ansible.module_utils.basic import AnsibleModule

from ._errors import MedicError

STATE_DIR = "/var/lib/nodemedic"

SLURM_ARGS = {"slurm_bin_dir": {"type": "path"}}
STATE_ARGS = {"state_dir": {"type": "path", "default": STATE_DIR}}
RUN_ARGS = {**STATE_ARGS, "run_id": {"type": "str", "default": "manual"}}
EDIT_ARGS = {**RUN_ARGS, "allow_managed": {"type": "list", "elements": "path", "default": []}}
CONTROL_ARGS = {**SLURM_ARGS, **RUN_ARGS, "lock_wait": {"type": "int", "default": 330}, "take_over": {"type": "str"}}
BUDGET_ARGS = {"max_nodes": {"type": "int", "default": 25}}
CANARY_ARGS = {
    "canary": {
        "type": "dict",
        "apply_defaults": True,
        "options": {
            "user": {"type": "str", "default": "root"},
            "partition": {"type": "str"},
            "account": {"type": "str"},
            "qos": {"type": "str"},
            "args": {"type": "list", "elements": "str", "default": []},
        },
    },
}
CHECK_ARGS = {
    "name": {"type": "str", "required": True},
    "script": {"type": "str", "required": True, "no_log": True},
    "user": {"type": "str"},
    "args": {"type": "list", "elements": "str"},
    "exit_codes": {"type": "dict"},
    "inconclusive": {"type": "list", "elements": "int"},
    "minutes": {"type": "int", "default": 2},
    "optional": {"type": "bool", "default": False},
}


def serve(module: AnsibleModule, work: Callable[[AnsibleModule], Mapping[str, object]]) -> None:
    """Exit with the result of `work`, or fail with the cause."""
    try:
        result = work(module)
    except (MedicError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)
