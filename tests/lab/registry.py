"""Which process owns which cluster, so that a cluster ends with its owner however the owner ends."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from lab import cgroups, network
from lab.checkout import ROOT
from lab.layout import CLUSTERS, Layout
from lab.machine import LabError, detach, locked, make_folder, run

_LOCK = CLUSTERS.with_suffix(".lock")
# A cluster that is left up on purpose belongs to init, and so lasts until the machine restarts.
INIT = 1


def claim(layout: Layout) -> None:
    """Record a new cluster as this process's."""
    sweep()
    with locked(_LOCK):
        if layout.folder.exists():
            raise LabError(f"the cluster {layout.name} is up already")
        make_folder(layout.folder, 0o700)
        (layout.folder / "layout.json").write_text(json.dumps(asdict(layout)))
        _set_owner(layout, os.getpid())


def hand_over(layout: Layout, pid: int) -> None:
    """Let the cluster last as long as another process."""
    with locked(_LOCK):
        _set_owner(layout, pid)


def find(name: str) -> Layout | None:
    """Return the layout of a cluster that exists."""
    try:
        return Layout(**json.loads((CLUSTERS / name / "layout.json").read_text()))
    except (FileNotFoundError, json.JSONDecodeError):
        return None


def halt(layout: Layout) -> None:
    """End a cluster's hosts, plays and network, and keep its folder."""
    cgroups.remove(layout.label)
    network.remove(layout)


def remove(layout: Layout) -> None:
    """End a cluster, however much of it was built."""
    with locked(_LOCK):
        _remove(layout.folder)


def sweep() -> None:
    """End the clusters whose owners are gone."""
    with locked(_LOCK):
        for folder in CLUSTERS.glob("*"):
            if not _owner_lives(folder):
                _remove(folder)


def _remove(folder: Path) -> None:
    if layout := find(folder.name):
        halt(layout)
    run("rm", "-rf", "--one-file-system", folder)


def _set_owner(layout: Layout, pid: int) -> None:
    record = layout.folder / "owner"
    record.write_text(f"{pid} {_birth(pid)}")
    if pid != INIT:
        # A watcher outside the owner also covers SIGKILL, and a second Ctrl-C during the teardown.
        watch = 'while [ -e "$1" ]; do [ -e "/proc/$2" ] || exec "$3" -m lab sweep; sleep 0.5; done'
        arguments = (record, str(pid), sys.executable)
        detach(
            "env",
            f"PYTHONPATH={ROOT / 'tests'}",
            "sh",
            "-c",
            watch,
            "sh",
            *arguments,
            log=layout.folder / "watcher.log",
        )


def _owner_lives(folder: Path) -> bool:
    try:
        pid, birth = (folder / "owner").read_text().split()
    except (FileNotFoundError, ValueError):
        return False
    return _birth(int(pid)) == birth != "gone"


def _birth(pid: int) -> str:
    """Tell a process from a later one with the same number."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return "gone"
    state, start_time = fields[0], fields[19]
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return "gone" if state == "Z" else f"{boot}/{start_time}"
