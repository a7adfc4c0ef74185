"""Puts back the files that one run changed on this host."""

from typing import Any, Dict

from ansible.module_utils.basic import AnsibleModule

from .._errors import MedicError
from .backups import Backup, Backups
from .editor import describe, swap
from .snapshot import read_snapshot


def roll_back(module: AnsibleModule) -> Dict[str, Any]:
    backups = Backups(module.params["state_dir"], module.params["run_id"]).load()
    files = [_restore(backup, module.check_mode) for backup in backups]
    patch = "".join(file.pop("patch", "") for file in files)
    return {
        "changed": any(file["status"] == "restored" for file in files),
        "files": files,
        "diff": {"prepared": patch},
    }


def _restore(backup: Backup, check_mode: bool) -> Dict[str, str]:
    try:
        current = read_snapshot(backup.path)
        if current == backup.before:
            return {"path": backup.path, "status": "unchanged"}
        if current is None or current.fingerprint != backup.after:
            return {"path": backup.path, "status": "refused", "why": "someone has changed it since"}
        if not check_mode:
            swap(backup.path, current, backup.before, backup.service)
    except (MedicError, OSError) as error:
        return {"path": backup.path, "status": "refused", "why": str(error)}
    return {"path": backup.path, "status": "restored", "patch": describe(backup.path, current, backup.before, True)}
