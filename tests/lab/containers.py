"""Hosts as systemd-nspawn containers."""

import shlex
from pathlib import Path

from lab import cgroups
from lab.host_files import SHARED_FOLDERS
from lab.layout import Layout
from lab.machine import LabError, detach, make_folder, run, wait_until
from lab.network import NAMESPACES

_ENVIRONMENT = ("PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8")


def boot(layout: Layout, host: str, image: Path) -> None:
    """Start a host. Its mounts are in a namespace of its own and its changes in memory, so both end with it."""
    make_folder(layout.folder / "mnt")
    overlay = f"lowerdir=layers/{host}:layers/common:{image},upperdir=mnt/changes,workdir=mnt/work"
    script = f"""
        {cgroups.create(layout.cgroup(host))}
        cd {shlex.quote(str(layout.folder))}
        umask 022
        mount -t tmpfs -o mode=755 tmpfs mnt
        mkdir mnt/changes mnt/work mnt/root
        mount -t overlay -o {shlex.quote(overlay)} overlay mnt/root
        mkdir -p /run/systemd/nspawn
        mount -t tmpfs tmpfs /run/systemd/nspawn
        SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 exec {shlex.join(_nspawn(layout, host))}
    """
    detach("unshare", "--mount", "sh", "-ec", script, log=layout.folder / f"{host}.log")


def await_boot(layout: Layout, host: str) -> None:
    """Wait until a host has started all its services, or fail with what its container said."""

    def booted() -> bool:
        if _init_pid(layout, host) is None:
            return False
        state = run(*enter(layout, host), "systemctl", "is-system-running", "--wait", check=False)
        return state.strip() in {b"running", b"degraded"}

    try:
        wait_until(booted, f"{host} to boot")
    except LabError as error:
        raise LabError(f"{error}\n{(layout.folder / f'{host}.log').read_text()}") from error


def enter(layout: Layout, host: str, user: str = "root") -> list[str]:
    """Return the words that, put before a command, run it on a host. They need no network."""
    pid = _init_pid(layout, host)
    if pid is None:
        raise LabError(f"no host {host} is running in the cluster {layout.name}")
    become = () if user == "root" else ("runuser", "--user", user, "--")
    return ["nsenter", f"--target={pid}", "--all", "env", "--ignore-environment", *_ENVIRONMENT, *become]


def _init_pid(layout: Layout, host: str) -> int | None:
    """Return the process id of a host's systemd, once that runs."""
    return min(cgroups.processes(layout.cgroup(f"{host}/payload/init.scope")), key=_inner_pid, default=None)


def _inner_pid(pid: int) -> float:
    """Return a process's number in its container, which tells systemd from the children that it has just forked."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return float("inf")
    return int(status.partition("NSpid:")[2].splitlines()[0].split()[-1])


def _nspawn(layout: Layout, host: str) -> list[str]:
    return [
        *("systemd-nspawn", "--quiet", "--boot", "--directory=mnt/root", "--console=passive", "--settings=no"),
        *("--register=no", "--keep-unit", "--resolv-conf=off", "--timezone=off", "--link-journal=no"),
        f"--machine={layout.name}-{host}",
        f"--hostname={host}",
        f"--network-namespace-path={NAMESPACES / layout.namespace(host)}",
        *(f"--bind={layout.folder / name}:/{name}" for name in SHARED_FOLDERS),
        *(f"--tmpfs={path}:mode=1777,size=64m" for path in ("/tmp", "/dev/shm")),
    ]
