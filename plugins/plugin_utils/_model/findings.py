"""Causes, and the findings that rules make of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from ...module_utils._controller.proof_job import Check
from ...module_utils._holds import Hold
from .snapshot import Host

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Evidence(NamedTuple):
    source: str
    text: str


class Outage(NamedTuple):
    """One event in which several nodes went out, as one of them met it."""

    time: float
    nodes: str  # This is the hostlist of them all.
    ending: Literal["shut_down", "stopped", "unknown"]  # This is how this node's last boot ended.


class Traits(TypedDict, total=False):
    """What a rule may say of a finding. `Finding` explains each."""

    advice: str
    blocks: bool
    confirmed: bool
    explains: frozenset[str]
    fails_every_job: bool
    repair: Repair | None
    gone: bool
    checks: tuple[Check, ...]
    obstacle: str | None
    hold: Hold | None
    needs_reboot: bool
    unproven: str
    patch: str
    note: str
    events: list[tuple[float, str]]
    details: dict[str, object]


@dataclass(frozen=True)
class Cause:
    """One thing that can be wrong. docs/causes.md is made from these."""

    id: str
    explanation: str
    evidence: str  # What shows it.
    advice: str
    repair: str = ""  # What `remediate` does about it.
    blocks: bool = True  # While it lasts, its node may be neither proven nor resumed.

    def on(self, host: Host, summary: str, evidence: list[Evidence], **traits: Unpack[Traits]) -> Finding:
        """Return a finding of this cause on the host."""
        traits.setdefault("advice", self.advice)
        traits.setdefault("blocks", self.blocks)
        return Finding(self, host.name, summary, evidence, **traits)


@dataclass(frozen=True)
class Repair:
    """One item of a fix role's `medic_repairs`. Findings that one edit cures share an equal Repair."""

    role: str
    args: Mapping[str, object]
    checks: tuple[Check, ...] = ()  # proof jobs besides the one on the whole node
    proof_optional: bool = False  # on a host in service, "repaired, not proven" will do
    unproven: str = ""  # why it has no proof job of its own, if it needs one


@dataclass
class Finding:
    cause: Cause
    host: str
    summary: str
    evidence: list[Evidence]
    advice: str
    blocks: bool
    confirmed: bool = True
    explains: frozenset[str] = frozenset()  # the kinds of drain reason that it accounts for
    fails_every_job: bool = False  # so that even a proof asked for by a person is pointless
    repair: Repair | None = None
    gone: bool = False  # it was mechanical and is now absent, so a proof is all that is needed
    checks: tuple[Check, ...] = ()  # more proof jobs, for a finding that is gone
    obstacle: str | None = None  # why a repair that exists may not be made
    hold: Hold | None = None  # If it keeps its node out, this says why better than its summary does.
    is_retry: bool = False  # It counts as gone only because medic_retry gives its node a second chance.
    would_retry: bool = False  # With its cause in medic_retry, its node would be brought back now.
    needs_reboot: bool = False  # Its node is to be rebooted through Slurm.
    outage: Outage | None = None
    unproven: str = ""  # What a passed proof does not show of it, and how to show that.
    patch: str = ""  # the edit: as made, or for a person to make
    note: str = ""  # longer text to hand on, kept verbatim
    events: list[tuple[float, str]] = field(default_factory=list)  # for the timeline
    details: dict[str, object] = field(default_factory=dict)  # figures for report.json

    @property
    def is_actionable(self) -> bool:
        return self.confirmed and not self.obstacle and (self.gone or self.needs_reboot or self.repair is not None)

    def describe(self) -> dict[str, object]:
        return {
            "cause": self.cause.id,
            "host": self.host,
            "confidence": "confirmed" if self.confirmed else "possible",
            "summary": self.summary,
            "advice": self.advice,
            "evidence": [item._asdict() for item in self.evidence],
            "repairable": self.is_actionable,
            "patch": self.patch,
            "note": self.note,
            "events": [{"time": moment, "text": text} for moment, text in self.events],
            "details": self.details,
        }
