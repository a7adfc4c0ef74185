"""The questions that all rules about nodes ask of a host's evidence."""

from __future__ import annotations

from typing import Any

from .._findings import Evidence
from .._site import Host, Site

Record = dict[str, Any]

_SAME_MOMENT = 60


def health(host: Host) -> Record:
    found: Record = host.evidence.get("health", {})
    return found


def was_examined(host: Host) -> bool:
    """False where there is only a reason or a log to go by."""
    return "daemons" in health(host)


def kinds(host: Host) -> set[str]:
    return host.drain.kinds if host.drain else set()


def has_flag(host: Host, flag: str) -> bool:
    return bool(host.node and flag in host.node.slurm.flags)


def logged(host: Host, kind: str) -> list[Record]:
    return [event for event in health(host).get("log", []) if event["kind"] == kind]


def logged_at_drain(host: Host, site: Site, kind: str) -> list[Record]:
    """The events that can have caused the drain. An appended reason restamps it, so then any earlier one can."""
    drained = host.drain.stamp.time if host.drain else None
    if not host.drain or drained is None:
        return logged(host, kind)
    least, most = clock_skew(host, site) or (0, 0)
    earliest = drained + least - _SAME_MOMENT if len(host.drain.reasons) == 1 else 0
    latest = drained + most + _SAME_MOMENT
    events = logged(host, kind)
    return [event for event in events if (event["first"] or 0) <= latest and (event["last"] or latest) >= earliest]


def clock_skew(host: Host, site: Site) -> tuple[float, float] | None:
    """The least and the most by which the host's clock can be ahead of the controller's."""
    own, theirs = host.evidence.get("clock_offset"), site.cluster.clock_offset
    return (own[0] - theirs[1], own[1] - theirs[0]) if own and theirs else None


def quote(events: list[Record]) -> list[Evidence]:
    return [Evidence(event["source"], line) for event in events[-3:] for line in event["lines"]]


def quote_reason(host: Host) -> list[Evidence]:
    return [Evidence("scontrol", f"Reason={host.drain.stamp.reason}")] if host.drain else []
