"""Gathers evidence about the PMIx library that slurmd loads. It starts no job and loads no library."""

import os
import sys
from collections import deque
from typing import TYPE_CHECKING, List, Tuple, cast

from .._errors import MedicError
from .._files.ownership import other_writer
from .._module import STATE_DIR
from .._request import Request
from .._slurm.install import Daemon, find_daemons
from .._slurm.slurmd import Slurmd
from .._text import printable
from . import mpi_conf, settings
from .servers import find_servers, mapped_files

if TYPE_CHECKING:
    from .types import MpiConf, Plugin, PmixEvidence, PmixOptions, SettingData

_MAX_SETTINGS = 40
_MAX_STATEMENT = 2000
# What slurmd logs when a step asks for an MPI plugin that did not load.
REFUSED_STEP = (b"_send_slurmstepd_init failed", b"unable to resolve MPI plugin")


def probe(request: Request) -> "PmixEvidence":
    """Return the pmix evidence."""
    asked = cast("PmixOptions", request.options)
    evidence: PmixEvidence = {}
    if asked.get("served") and find_daemons("slurmctld"):
        evidence["served"] = _read_conf(asked["served"], asked)[1]
    slurmd = request.slurmd() if asked.get("node", True) and find_daemons("slurmd") else None
    if slurmd and slurmd.daemon:
        evidence.update(_node(slurmd, slurmd.daemon, asked, request.since))
    return evidence


def _node(slurmd: Slurmd, daemon: Daemon, asked: "PmixOptions", since: float) -> "PmixEvidence":
    servers = find_servers(daemon, mapped_files(daemon.pid))
    if not servers:
        return {}
    path = os.path.join(os.path.dirname(slurmd.conf.path), "mpi.conf")
    found, conf = _read_conf(path, asked)
    conf["configless"] = slurmd.configless
    # A configless slurmd writes its copy and reads it in one go.
    conf["in_force"] = True
    if conf["settings"] and not slurmd.configless and any(map(_has_shared_store, servers)):
        from .loaded_config import has_read

        conf["in_force"] = has_read(daemon.pid, path, found, asked.get("state_dir", STATE_DIR))
    shared = [*settings.in_environment(daemon.env), *settings.in_task_prolog(slurmd.conf.get("TaskProlog") or "")]
    for server in servers:
        own = settings.in_parameter_files(server["library"]["path"]) if server["library"] else []
        server["settings"] = _bounded([*shared, *own])
    is_broken = any(server["loaded"] is False for server in servers)
    refused = deque(slurmd.log(REFUSED_STEP, since), maxlen=3) if is_broken else []
    return {
        "slurm": slurmd.version(),
        "servers": servers,
        "mpi_conf": conf,
        "mpi_default": slurmd.conf.get("MpiDefault"),
        "refused_steps": [{"source": entry.source, "text": entry.text} for entry in refused],
        "python": sys.executable,
        "prefix": os.path.dirname(os.path.dirname(daemon.exe)),
    }


def _has_shared_store(server: "Plugin") -> bool:
    library = server["library"]
    return library is not None and any(store.startswith("shmem") for store in library["gds"])


def _read_conf(path: str, asked: "PmixOptions") -> Tuple[List[mpi_conf.Statement], "MpiConf"]:
    try:
        found = mpi_conf.load(path, asked.get("cluster", ""))
        error = mpi_conf.fatal_error(found)
    except MedicError as problem:
        found, error = [], str(problem)
    statement = mpi_conf.env_statement(found)
    defining_file, raw = (statement.path, statement.raw) if statement else (path, "")
    content = os.fsencode(mpi_conf.read_text(defining_file)) if os.path.isfile(defining_file) else b""
    return found, {
        "path": path,
        "defining_file": defining_file,
        "statement": printable(raw) if len(raw) <= _MAX_STATEMENT else None,
        "settings": _bounded(list(settings.in_mpi_conf(found))),
        "error": error and printable(error),
        "other_writer": other_writer(defining_file, content, asked.get("allow_managed", [])),
    }


def _bounded(found: List[settings.Setting]) -> List["SettingData"]:
    """Return a bounded list that keeps the settings which work, so that a cut loses only repeated mistakes."""
    return [setting.as_data() for setting in sorted(found, key=lambda setting: not setting.flaw)[-_MAX_SETTINGS:]]
