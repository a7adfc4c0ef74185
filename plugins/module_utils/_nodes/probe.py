"""Gathers evidence about a node's daemons, hardware and processes. What is slow is done only when asked for."""

import os
from typing import TYPE_CHECKING, List, cast

from .._errors import MedicError
from .._request import Request
from .._slurm.slurmd import Slurmd
from . import boots, daemons, hardware, mounts, munge, spool, users
from .evidence import blank

if TYPE_CHECKING:
    from .types import Event, NodesEvidence, NodesOptions

_QUICK_LOOKUP, _PATIENT_LOOKUP = 3, 10


def probe(request: Request) -> "NodesEvidence":
    """Return the evidence that every node gives, and the further parts that the options name."""
    options = cast("NodesOptions", request.options)
    evidence, inspect = blank(), options.get("inspect", [])
    evidence["machine"] = hardware.machine(options.get("count_gpus", False))
    if not options.get("is_peer"):
        _look_at_slurmd(request, inspect, evidence)
    if "previous_boot" in inspect or boots.uptime() < (options.get("uptime") or 0):
        evidence["previous_boot"] = boots.previous_boot()
    if "kernel" in inspect:
        from . import kernel

        evidence["kernel"], evidence["logins"] = kernel.describe(), users.logins()
    # These come last, since a process that waits on a hung mount would count as stuck.
    evidence["mounts"] = mounts.describe(options.get("mounts", []), thorough="mounts" in inspect)
    evidence["users"] = users.look_up(
        options.get("users", []), _PATIENT_LOOKUP if "mounts" in inspect else _QUICK_LOOKUP
    )
    return evidence


def _look_at_slurmd(request: Request, inspect: List[str], evidence: "NodesEvidence") -> None:
    """Add the parts that need slurmd's config."""
    try:
        slurmd = request.slurmd()
    except MedicError:
        # A configless slurmd may take its config with it when it ends, and that it has ended is the news.
        evidence["slurmd"] = unit = daemons.describe("slurmd")
        if unit["running"] or unit["load"] == "not-found":
            raise
        return
    evidence["slurmd"] = daemons.outside_systemd(running=True) if slurmd.daemon else daemons.describe("slurmd")
    if munge.is_used(slurmd.conf):
        evidence["munge"] = munge.describe(slurmd.conf.get("AuthInfo"))
    evidence["spool"] = room = spool.describe(_spool_dir(slurmd), slurmd.expand(slurmd.conf.get("SlurmdLogFile") or ""))
    if "log" in inspect:
        evidence["log"] = _events(slurmd, bool(room and room["holds_log"]), request.since)
    if "tmp_disk" in inspect:
        evidence["tmp_disk"] = spool.describe(slurmd.expand(slurmd.conf.get("TmpFS") or "/tmp"), "")
    if "hardware" in inspect:
        evidence["hardware"] = hardware.describe(slurmd)
    if "processes" in inspect:
        from .processes import survey

        evidence["processes"] = survey({event["job"] for event in evidence["log"] if event["kind"] == "unkillable"})


def _events(slurmd: Slurmd, log_is_on_spool: bool, since: float) -> List["Event"]:
    """Return the events in slurmd's log. A log on a full file system cannot say so, but the journal may."""
    from . import log

    events = log.digest(slurmd.log(log.NEEDLES, since))
    if log_is_on_spool and not any(event["kind"] == "no_space" for event in events):
        events += log.digest(slurmd.journal([log.NO_SPACE], since))
    return events


def _spool_dir(slurmd: Slurmd) -> str:
    named = slurmd.conf.get("SlurmdSpoolDir")
    return os.path.realpath(slurmd.expand(named or "/var/spool/slurmd"))
