"""What a configured SSSD has logged, and whether it runs."""

import heapq
import os
from typing import TYPE_CHECKING, Iterator, List

from .._files.service import unit_properties
from .._logs.sources import read_journal, read_log
from .events import NEEDLES, Event, events
from .log import digest_events

if TYPE_CHECKING:
    from .types import ServiceState, SssdEvidence

_LOG_DIR = "/var/log/sssd"
_SYSTEMD = "/run/systemd/system"
_UNIT = "_SYSTEMD_UNIT=sssd.service"  # No user can forge this field.


def activity(domains: List[str], since: float) -> "SssdEvidence":
    return {**digest_events(_events(domains, since)), "service": _service()}


def _events(domains: List[str], since: float) -> Iterator[Event]:
    """Return the events of the files and of the journal, which alone is told of a recovery."""
    streams = [events(read_log(f"{_LOG_DIR}/sssd_{name}.log", NEEDLES, since), name) for name in domains]
    streams.append(events(read_log(f"{_LOG_DIR}/sssd.log", NEEDLES, since)))
    if len(domains) == 1:
        streams.append(events(read_journal([_UNIT], NEEDLES, since), domains[0]))
    else:
        streams += [events(read_journal([_UNIT, f"SSSD_DOMAIN={name}"], NEEDLES, since), name) for name in domains]
        streams.append(events(read_journal([_UNIT], [b"own WATCHDOG"], since)))
    # The journal stamps a line a moment after the file, so in one second the file's lines go first.
    merged = heapq.merge(*streams, key=lambda event: int(event.time or 0))
    return (event for event in merged if (event.time or 0) >= since)


def _service() -> "ServiceState":
    unit = unit_properties("sssd.service", "ActiveState", "UnitFileState") if os.path.isdir(_SYSTEMD) else {}
    return {"state": unit.get("ActiveState", ""), "at_boot": unit.get("UnitFileState", "")}
