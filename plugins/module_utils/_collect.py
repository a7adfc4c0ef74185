"""Runs each subject's probe under a deadline. A probe is imported only if asked for: compiling it is the main cost."""

import functools
import os
import time
from typing import TYPE_CHECKING, Any, Callable, Dict, Optional

from ._command import isolated, isolated_in_turn
from ._errors import MedicError
from ._logs import probe as logs
from ._logs.sources import Excerpt
from ._request import Request

if TYPE_CHECKING:
    from ._logs.types import LogEvidence, LogOptions

Probe = Callable[[Request], object]


def _hooks() -> Probe:
    from ._hooks.probe import probe

    return probe


def _nodes() -> Probe:
    from ._nodes.probe import probe

    return probe


def _sssd() -> Probe:
    from ._sssd.probe import probe

    return probe


def _ondemand() -> Probe:
    from ._ondemand.probe import probe

    return probe


def _pmix() -> Probe:
    from ._pmix.probe import probe

    return probe


def _startup() -> Probe:
    from ._startup.probe import probe

    return probe


def _launch() -> Probe:
    from ._launch.probe import probe

    return probe


PROBES = {
    "startup": _startup,
    "launch": _launch,
    "hooks": _hooks,
    "nodes": _nodes,
    "sssd": _sssd,
    "ondemand": _ondemand,
    "pmix": _pmix,
}


def collect(
    subjects: Dict[str, Any], node: Optional[str], since: float, slurm_bin_dir: Optional[str], timeout: int
) -> Dict[str, Any]:
    unknown = sorted(set(subjects) - {*PROBES, "logs"})
    if unknown:
        raise MedicError(f"unknown subjects: {', '.join(unknown)}; there are {', '.join(PROBES)}")
    os.environ.pop("TZ", None)  # daemons stamp their logs in the host's zone, not the login's
    time.tzset()
    evidence: Dict[str, Any] = {"now": time.time(), "utc_offset": time.localtime().tm_gmtoff, "errors": {}}
    excerpt = None
    if "logs" in subjects:
        excerpt = _read_logs(Request(node, since, slurm_bin_dir, {}), subjects["logs"], timeout, evidence)
    shared = Request(node, since, slurm_bin_dir, {}, excerpt, evidence.get("sightings", ()), found=[])
    names = [name for name in subjects if name != "logs"]
    works = [functools.partial(PROBES[name](), shared._replace(options=subjects[name] or {})) for name in names]
    for name, answer in zip(names, isolated_in_turn(works, timeout)):
        if isinstance(answer, MedicError):
            evidence["errors"][name] = str(answer)
        else:
            evidence[name] = answer
    return evidence


def _read_logs(request: Request, options: "LogOptions", timeout: int, evidence: Dict[str, Any]) -> Optional[Excerpt]:
    """Add the sightings to the evidence, and return what the probes will ask of slurmd's log."""
    try:
        found: LogEvidence = isolated(functools.partial(logs.probe, request, options), timeout)
    except MedicError as error:
        evidence["errors"]["logs"] = str(error)
        return None
    evidence["sightings"] = found["sightings"]
    return None if found["excerpt"] is None else Excerpt(options["for_probes"], request.since, found["excerpt"])
