"""Reads what a job, srun or slurmd printed about PMIx. Pure."""

import os
import re
from typing import Any, Dict, List

from .._redact import redact
from .settings import in_text

_MAX_ITEMS = 8
_MAX_LINE = 300
_ERROR = re.compile(r"PMIX ERROR:\s+([\w -]{1,60}?)\s+in\s+file\s+(\S{1,300})\s+at\s+line", re.IGNORECASE)
_SIGNS = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "shmem": r"PMIX ERROR:\s+\w*(?:FILE.OPEN.FAILURE|NO.PERMISSIONS)\s+in\s+file\s+\S*(?:gds|pmix)_shmem\d*\.c",
        "cannot_load": r"can not load PMIx library|incorrect PMIx library version loaded",
        "no_plugin": r"cannot find mpi plugin for mpi/pmix",
        "psec": r"^\W*(?:\d+:\s*)?Framework:\s+psec\b",
        "segfault": r"Segmentation fault",
        "failure": r"srun: error:|An error occurred in MPI_Init|MPI_ERRORS_ARE_FATAL|Job step aborted",
    }.items()
}
SLURM_VERSION = re.compile(r"\b(?:slurm(?:d|ctld|-wlm|_version)?(?: version)?|version)[ :=-]+(\d\d\.\d\d\.\d+)", re.I)


def read_output(text: str, source: str = "") -> Dict[str, Any]:
    """Return the `output` of the pmix evidence. `signs` has the first lines of each kind, and is empty without PMIx."""
    lines = [line.strip()[:2000] for line in text.splitlines()]
    errors = [match for match in map(_ERROR.search, lines) if match]
    signs = {name: _first([line for line in lines if pattern.search(line)]) for name, pattern in _SIGNS.items()}
    failed, segfault = signs.pop("failure"), signs.pop("segfault")
    plugin, slurm = re.search(r"\bmpi/pmix_v\d+", text), SLURM_VERSION.search(text)
    flawed = {setting for line in lines for setting in in_text(line, "command", source) if setting.flaw}
    return {
        "source": source,
        "signs": {name: found for name, found in signs.items() if found},
        "pmix_errors": sorted({match[1] for match in errors})[:_MAX_ITEMS],
        "source_files": sorted({os.path.basename(match[2]) for match in errors})[:_MAX_ITEMS],
        "job_failed": bool(failed or segfault),
        "segfault": bool(segfault),
        "plugin": plugin[0] if plugin else None,
        "slurm": [int(part) for part in slurm[1].split(".")] if slurm else None,
        "settings": [setting._asdict() for setting in sorted(flawed)[:_MAX_ITEMS]],
    }


def _first(lines: List[str]) -> List[str]:
    return [redact(line)[:_MAX_LINE] for line in list(dict.fromkeys(lines))[:_MAX_ITEMS]]
