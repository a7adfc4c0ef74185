"""Puts back the files that one run changed on this host."""

from typing import Any, Dict, Optional

from ansible.module_utils.basic import AnsibleModule

from .._errors import MedicError
from .._pmix.reload import reloadable_service
from .._slurm.slurmd import Slurmd
from .backups import Backup, Backups
from .editor import describe, swap
from .service import Service, unit_properties
from .snapshot import read_snapshot


def roll_back(module: AnsibleModule) -> Dict[str, Any]:
    backups = Backups(module.params["state_dir"], module.params["run_id"]).load()
    files = [_restore(backup, module) for backup in backups]
    patch = "".join(file.pop("patch", "") for file in files)
    return {
        "changed": any(file["status"] == "restored" for file in files),
        "files": files,
        "diff": {"prepared": patch},
    }


def _restore(backup: Backup, module: AnsibleModule) -> Dict[str, str]:
    try:
        current = read_snapshot(backup.path)
        if current == backup.before:
            return {"path": backup.path, "status": "unchanged"}
        if current is None or current.fingerprint != backup.after:
            return {"path": backup.path, "status": "refused", "why": "someone has changed it since"}
        service = backup.service and _to_refresh(backup.service, module.params)
        if not module.check_mode:
            swap(backup.path, current, backup.before, service)
    except (MedicError, OSError) as error:
        return {"path": backup.path, "status": "refused", "why": str(error)}
    return {"path": backup.path, "status": "restored", "patch": describe(backup.path, current, backup.before, True)}


def _to_refresh(service: Service, params: Dict[str, Any]) -> Optional[Service]:
    """A service that someone has stopped stays stopped, and slurmd is reloaded only where that is safe."""
    if unit_properties(service.unit, "ActiveState").get("ActiveState") == "inactive":
        return None
    if not service.unit.startswith("slurmd"):
        return service
    slurmd = Slurmd(params["node"], params["slurm_bin_dir"])
    return slurmd.daemon and reloadable_service(slurmd, slurmd.daemon, params["slurm_bin_dir"])
