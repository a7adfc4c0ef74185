"""Whether a node may be touched at all, and whether a proof job could start on it."""

import contextlib
import grp
import math
import os
import pwd
from typing import Any, Dict, Iterable, List, Optional, Union

from .._slurm.client import Record, reserved_nodes
from .._slurm.node import Node
from .limits import Hold

FENCE_PREFIX = "nodemedic_"
_HORIZON = 1800  # a reservation that starts this soon could begin during the proof
_BUSY_FLAGS = {
    "maintenance": "in a maintenance reservation",
    "reboot_requested": "about to reboot",
    "reboot_issued": "rebooting",
    "reboot": "rebooting",
    "powered_down": "powered down",
    "powering_down": "powering down",
    "power_down": "about to power down",
    "powering_up": "powering up",
    "power_up": "about to power up",
}


def open_reservations(reservations: Iterable[Record], now: float) -> Dict[str, str]:
    """Map nodes to someone's reservation whose jobs would get past our fence."""
    return {
        node: reservation["ReservationName"]
        for reservation in reservations
        if not reservation["ReservationName"].startswith(FENCE_PREFIX)
        and {"MAINT", "OVERLAP"} & set(reservation.get("Flags", "").split(","))
        and _number(reservation.get("StartTime"), 0) < now + _HORIZON
        and _number(reservation.get("EndTime"), math.inf) > now
        for node in reserved_nodes(reservation)
    }


def hands_off(node: Node, reserved: Dict[str, str]) -> Optional[Hold]:
    if node.name in reserved:
        return Hold(f"it is in the reservation {reserved[node.name]}", "Run again when that reservation has ended.")
    if node.state == "future":
        return Hold("it is a FUTURE node", "Nothing to do.")
    for flag in node.flags:
        if flag in _BUSY_FLAGS:
            return Hold(f"it is {_BUSY_FLAGS[flag]}", "Run again when it is back.")
    return None


def jobs_ended(node: Node, cpus_free: Optional[int]) -> Optional[Hold]:
    """An Epilog that fails on a node which is already drained leaves the reason as it was."""
    if node.is_out and cpus_free is not None and (node.cpus_free != cpus_free or "completing" in node.flags):
        return Hold("a job ended on it after the diagnosis, and its Epilog may have failed", "The next run will look.")
    return None


def choose_partition(node: Node, partitions: Dict[str, Record], canary: Dict[str, Any]) -> Union[Record, Hold]:
    """Return a partition in which a proof job can start on the node now, or why there is none."""
    if node.cpus_free <= 0 or node.memory_free <= 0:
        return Hold("no proof job can start: it has no free CPU or memory", "Run again when a job has ended.")
    names = [name for name in node.partitions or [] if name in partitions and canary["partition"] in (None, name)]
    refusals = {name: _refusal(partitions[name], canary) for name in names}
    usable = [partitions[name] for name in names if not refusals[name]]
    if usable:  # the fewer the conditions of entry, the likelier the job is let in
        return min(usable, key=_is_gated)
    why = "; ".join(f"partition {name} {refusal}" for name, refusal in refusals.items())
    return Hold(
        f"no proof job can start: {why or 'it is in no partition that may be used'}",
        "Open a partition to the proof job, or set medic_canary_user and medic_canary_partition.",
    )


def free_resources(node: Node, partition: Record) -> List[str]:
    """Return the sbatch options that take all that is free, since hooks often act on what the job held."""
    cpus = int(min(node.cpus_free, _number(partition.get("MaxCPUsPerNode"), math.inf)))
    per_cpu = _number(partition.get("MaxMemPerCPU"), math.inf)
    memory = int(min(node.memory_free, _number(partition.get("MaxMemPerNode"), math.inf), per_cpu * cpus))
    gpus = [f"--gres=gpu:{node.gpus_free}"] if node.gpus_free > 0 else []
    return ["--ntasks=1", f"--cpus-per-task={cpus}", f"--mem={memory}", *gpus]


def _refusal(partition: Record, canary: Dict[str, Any]) -> Optional[str]:
    """Slurm may accept a job against these limits and then never start it."""
    is_root = canary["user"] == "root"
    groups = partition.get("AllowGroups", "ALL")
    refusals = {
        "State": partition.get("State") != "UP",
        "DisableRootJobs": is_root and partition.get("DisableRootJobs") == "YES",
        "RootOnly": not is_root and partition.get("RootOnly") == "YES",
        "AllowGroups": not is_root and groups != "ALL" and not _is_member(canary["user"], groups.split(",")),
        "MinNodes": _number(partition.get("MinNodes"), 0) > 1,
        "MaxTime": partition.get("MaxTime") == "00:00:00",
    }
    return next((f"has {key}={partition.get(key)}" for key, refuses in refusals.items() if refuses), None)


def _is_member(user: str, groups: List[str]) -> bool:
    for group in groups:
        with contextlib.suppress(KeyError):
            if grp.getgrnam(group).gr_gid in os.getgrouplist(user, pwd.getpwnam(user).pw_gid):
                return True
    return False


def _is_gated(partition: Record) -> bool:
    return partition.get("AllowAccounts", "ALL") != "ALL" or partition.get("AllowQos", "ALL") != "ALL"


def _number(text: Optional[str], default: float) -> float:
    return int(text) if text and text.isdecimal() else default
