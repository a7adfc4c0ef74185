"""Gathers a node's evidence about its Prolog and Epilog."""

import contextlib
import glob
import os
import pwd
from collections import deque
from typing import Any, Dict, List, Tuple

from .._logs.sources import read_journal
from .._request import Request
from .._slurm.conf import Conf
from . import log
from .inspection import inspect_hook

PHASES = ("prolog", "epilog")
_ALL_LINES_COUNT = (24, 5)  # before this version the last Prolog= or Epilog= line wins
_SCRATCH = ("/dev/shm", "/tmp")
_KERNEL_NEEDLES = (
    b"ut of memory",
    b"oom-kill",
    b"segfault",
    b"Hardware Error",
    b"I/O error",
    b"not responding",
    b"EDAC",
)


def probe(request: Request) -> Dict[str, Any]:
    slurmd = request.slurmd()
    repeated = any(len(slurmd.conf.all(phase)) > 1 for phase in PHASES)
    version = slurmd.version() if repeated else _ALL_LINES_COUNT
    uid = _slurm_uid(slurmd.conf)
    hooks = [
        {"phase": phase, "pattern": pattern, **inspect_hook(path, pattern, request.options, uid)}
        for phase in PHASES
        for pattern in map(slurmd.expand, patterns(slurmd.conf, phase, version))
        for path in sorted(glob.glob(pattern), reverse=True) or [pattern]
    ]
    logged = log.digest(slurmd.log(log.NEEDLES, request.since))
    evidence = {"conf": slurmd.conf.path, "hooks": hooks, **logged}
    if any(failure["signal"] for failure in logged["failures"]):
        evidence["surroundings"] = _surroundings(request.since)
    return evidence


def patterns(conf: Conf, phase: str, version: Tuple[int, ...]) -> List[str]:
    values = conf.all(phase) if version >= _ALL_LINES_COUNT else conf.all(phase)[-1:]
    # Configless ships a hook that has a relative name, and puts it beside slurm.conf.
    folder = os.path.dirname(os.path.realpath(conf.path))
    return [os.path.join(folder, value) for value in values if value]


def _slurm_uid(conf: Conf) -> int:
    """SlurmUser owns /etc/slurm at many sites, and can run anything as root in any case."""
    with contextlib.suppress(KeyError):
        return pwd.getpwnam(conf.get("SlurmUser") or "root").pw_uid
    return 0


def _surroundings(since: float) -> Dict[str, Any]:
    """What on a node kills a healthy script."""
    kernel = deque((entry.text for entry in read_journal(["_TRANSPORT=kernel"], _KERNEL_NEEDLES, since)), maxlen=5)
    return {
        "used_percent": {path: _used_percent(path) for path in _SCRATCH if os.path.isdir(path)},
        "kernel": list(kernel),
    }


def _used_percent(path: str) -> int:
    usage = os.statvfs(path)
    shares = [
        1 - free / total for free, total in ((usage.f_bavail, usage.f_blocks), (usage.f_favail, usage.f_files)) if total
    ]
    return round(100 * max(shares, default=0))
