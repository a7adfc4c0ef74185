"""The reasons that Slurm wrote over. An admin drains a node for a DIMM, and `Low RealMemory` then takes its place."""

import re
from typing import Dict, Iterable, List, Optional, Tuple

from .._command import isolated
from .._errors import MedicError
from .._logs.entries import Entry
from .._logs.sources import log_files, read_journal, read_log
from .._slurm.node import Node

_LOOK_BACK = 30 * 86400
_TIMEOUT = 120
_MAX_REASONS = 10
# slurmd's own drains and rejected registrations replace a reason; Slurm's other drains keep it.
_REPLACES = re.compile(r"Kill task failed|Job step not running|SlurmdSpoolDir is full|Low |\S+ (?:count|type|GRES) ")
_NEEDLES = (b"update_node: node ", b" with reason:", b", draining the node")
_RETURNED = re.compile(r"update_node: node (\S+) state set to (?:IDLE|MIX|ALLOC|COMPLETING)")
_WRITTEN = re.compile(r"(?:update_node: node|Setting node) (\S+) (?:reason set to: |state to \w+ with reason:)(.*)")
_HOOK = re.compile(r"(epilog|Prolog) .*?on (?:node )?(\S+), draining the node", re.IGNORECASE)


def histories(nodes: Iterable[Node], log_file: Optional[str]) -> Dict[str, Optional[List[str]]]:
    """For each node whose reason may have replaced another, the earlier ones; None if the log does not show it."""
    wanted = {node.name: node for node in nodes if node.is_out and _REPLACES.match(node.reason or "")}
    if not wanted:
        return {}
    since = min(node.reason_time or 0 for node in wanted.values()) - _LOOK_BACK
    try:
        logged = isolated(lambda: reasons_since_service(_entries(log_file, since), wanted), _TIMEOUT)
    except MedicError:
        logged = {}
    return {name: _earlier(logged.get(name, []), node.reason or "") for name, node in wanted.items()}


def reasons_since_service(entries: Iterable[Entry], names: Iterable[str]) -> Dict[str, List[str]]:
    reasons: Dict[str, List[str]] = {name: [] for name in names}
    for entry in entries:
        name, text = _event(entry.message)
        if name in reasons and text not in reasons[name]:
            reasons[name] = [] if text is None else [*reasons[name][: _MAX_REASONS - 1], text]
    return reasons


def _event(message: str) -> Tuple[str, Optional[str]]:
    """Return a node and the reason that it was given; None for one that went back into service."""
    written, hook, returned = (pattern.search(message) for pattern in (_WRITTEN, _HOOK, _RETURNED))
    if written:
        return written[1], written[2]
    if hook:
        return hook[2], f"{hook[1].title()} error"
    return returned[1] if returned else "", None


def _entries(log_file: Optional[str], since: float) -> Iterable[Entry]:
    if log_file and log_files(log_file):
        return read_log(log_file, _NEEDLES, since)
    return read_journal(["--unit=slurmctld"], _NEEDLES, since)


def _earlier(logged: List[str], current: str) -> Optional[List[str]]:
    """Slurm may have appended to the current reason since it logged it."""
    earlier = [text for text in logged if not f"{current} : ".startswith(f"{text} : ")]
    return earlier if earlier != logged else None
