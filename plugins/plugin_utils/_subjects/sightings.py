"""Asks a host for the lines that the signatures describe, and reads its answer with them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...module_utils._logs.signatures import DAEMON, JOB, SLURMCTLD, SLURMD, SSSD, Signature, match
from ...module_utils._logs.types import LogOptions, Sighting
from .._model.findings import Evidence
from .._model.snapshot import Host, Snapshot

_AT_THE_DRAIN = 60
_READ_ELSEWHERE = (DAEMON, JOB, SLURMCTLD, SSSD)


class Seen(NamedTuple):
    """A sighting, with the row that fits it."""

    signature: Signature
    fields: dict[str, str]
    sighting: Sighting

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.sighting["source"], self.sighting["line"])


def logs_to_read(host: Host, signatures: Iterable[Signature]) -> LogOptions | None:
    """Return the needles that the host is to look for. Patterns stay on the control node."""
    options: LogOptions = {"needles": {}, "for_probes": []}
    for row in signatures:
        is_builtin = row.kind != "site"
        if (is_builtin and row.log in _READ_ELSEWHERE) or (row.log == SLURMD and "compute" not in host.roles):
            continue
        folded = options["needles"].setdefault(row.log, [])
        needles = options["for_probes"] if row.for_probe else folded
        if row.needle not in needles:
            needles.append(row.needle)
    return options if options["needles"] else None


def seen_on(host: Host, signatures: Sequence[Signature]) -> list[Seen]:
    """Return the host's lines that these rows fit, in the order in which each was last logged."""
    return read(host.evidence.get("sightings", []), signatures)


def lines_alone(host: Host, signatures: Sequence[Signature]) -> list[Seen]:
    """Return the same for the lines that no look at the node comes with: those from files, and slurmctld's."""
    return read((seen for seen in host.evidence.get("sightings", []) if seen["log"] in ("", SLURMCTLD)), signatures)


def share_controller_lines(snapshot: Snapshot, signatures: Sequence[Signature]) -> None:
    """Add to the evidence of each node that is out what slurmctld logged of it when it went out."""
    drained = {host.node.name: host for host in snapshot.hosts.values() if host.node and host.drain}
    for seen in read(snapshot.cluster.sightings, [row for row in signatures if row.log == SLURMCTLD]):
        host = drained.get(seen.fields.get("node", ""))
        moment = host.drain.stamp.time if host and host.drain else None
        first, last = seen.sighting["first"], seen.sighting["last"]
        if host and moment and first and last and first - _AT_THE_DRAIN <= moment <= last + _AT_THE_DRAIN:
            host.evidence.setdefault("sightings", []).append(seen.sighting)


def read(sightings: Iterable[Sighting], signatures: Sequence[Signature]) -> list[Seen]:
    distinct = {(sighting["source"], sighting["line"]): sighting for sighting in sightings}
    matches = ((match(signatures, sighting["message"]), sighting) for sighting in distinct.values())
    return [Seen(*found, sighting) for found, sighting in matches if found]
