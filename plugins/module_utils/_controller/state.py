"""What the controller remembers between runs, and the questions asked of it. Pure."""

import copy
import re
from typing import TYPE_CHECKING, Any, Container, Dict, Iterable, List, Mapping, NamedTuple, Optional, Sequence, cast

from .._slurm.node import Node, Stamp

if TYPE_CHECKING:
    from .types import CheckArgs, StateData

FORMAT = 1
HOUR = 3600
DAY = 24 * HOUR
ALL = "all"
CREDENTIAL_LIFE = 300  # slurmctld rejects a request once its MUNGE credential is this old.
# These are the reasons with which Slurm can take a node out during its proof.
_SLURMS_OWN = re.compile(
    r"(?:Epilog|Prolog|Job env setup) error|(?:Prolog/Epilog|batch job complete) failure|Duplicate jobid"
    r"|Node unexpectedly rebooted|SlurmdSpoolDir is full|(?:Kill task failed|Job step not running)(?: \(.*\))?"
    r"|Low (?:RealMemory|socket|CPUs|TmpDisk).*|gres/\S+ (?:count|type|GRES) .*|Invalid GRES Links .*"
    r"|Not responding|CoreSpec differ|Bad core count|Could not unpack gres data|Cannot collect energy data\."
    r"|Reported active features .*|Failed to set node feature.*|RestrictedCoresPerGPU.*|switch_g_job_postfini failed"
)


class Fence(NamedTuple):
    """What must be known to release a fenced node, even after the run that fenced it has died."""

    run_id: str
    time: int
    seen: Optional[Stamp]  # the node as the fence found it; None if in service
    origin: Optional[Stamp]  # the drain that we are answering, however often it was restored since
    causes: List[str]
    presumed: Optional[Stamp] = None  # the drain for a node in service whose slurmd was dead, if its proof fails
    verdict: Optional[str] = None
    unanswered: Optional[int] = None  # when we sent a RESUME that Slurm has not answered
    by_request: bool = False  # a person asked for the node to be resumed
    awaited: bool = False  # Slurm has not answered the order to raise it, and may still do so
    earlier_runs: Sequence[str] = ()  # those that held it before, and may have left edits behind it
    checks: Sequence["CheckArgs"] = ()  # the jobs that alone can prove the edits made behind it


class Restored(NamedTuple):
    """Our own drain of a node under its original reason, which Slurm stamps with our name and the time."""

    origin: Stamp
    earliest: int
    latest: int


class Attempt(NamedTuple):
    """Something that counts against the limits."""

    target: str
    time: int
    run_id: str
    kind: str  # change, resume, or doubt: a failed first proof that the node's own fault may explain
    causes: List[str]


class Breaker(NamedTuple):
    """A cause whose first proof failed."""

    target: str
    time: int
    run_id: str


class Lease(NamedTuple):
    """The right of one run to change the cluster."""

    run_id: str
    expires: int
    holder: str


class Pause(NamedTuple):
    """A person's order to change nothing."""

    note: str
    time: int


class State:
    """The content of state.json."""

    def __init__(self, data: Optional[Mapping[str, Any]] = None) -> None:
        """Raises KeyError, TypeError or AttributeError on data of the wrong shape."""
        self.fences: Dict[str, Fence] = {}
        self.restored: Dict[str, Restored] = {}
        self.attempts: List[Attempt] = []
        self.breakers: Dict[str, Breaker] = {}
        self.lease: Optional[Lease] = None
        self.pause: Optional[Pause] = None
        self.rolled_back: Dict[str, List[str]] = {}
        self.unproven: Dict[str, Fence] = {}  # A host without slurmd has no fence, but its edits need the same record.
        if data is not None:
            self.unproven = {name: _record(Fence, item) for name, item in data.get("unproven", {}).items()}
            self.rolled_back = {name: list(causes) for name, causes in data.get("rolled_back", {}).items()}
            self.fences = {name: _record(Fence, item) for name, item in data["fences"].items()}
            self.restored = {name: _record(Restored, item) for name, item in data["restored"].items()}
            self.attempts = [_record(Attempt, item) for item in data["attempts"]]
            self.breakers = {cause: _record(Breaker, item) for cause, item in data["breakers"].items()}
            self.lease = None if data["lease"] is None else _record(Lease, data["lease"])
            self.pause = None if data["pause"] is None else _record(Pause, data["pause"])

    def to_dict(self) -> "StateData":
        parts = {name: part for name, part in vars(self).items() if part or name != "unproven"}
        return cast("StateData", {"format": FORMAT, **_plain(parts)})

    def origin_of(self, node: Node) -> Optional[Stamp]:
        """Return the drain that keeps this node from users, seeing through our own fence and re-drain."""
        fence = self.fences.get(node.name)
        is_unchanged = fence and (node.stamp in (None, fence.seen) or fell_silent(node, fence.origin))
        if fence and fence.origin and (is_unchanged or lost_its_reason(node, fence)):
            return fence.origin
        restored = self.restored.get(node.name)
        is_ours = (
            restored
            and node.is_out
            and node.reason == restored.origin.reason
            and restored.earliest <= (node.reason_time or 0) <= restored.latest
        )
        return restored.origin if restored and is_ours else node.stamp

    def recent(self, kind: str, since: float) -> List[Attempt]:
        return [attempt for attempt in self.attempts if attempt.kind == kind and attempt.time > since]

    def forget_older_than_a_day(self, now: float) -> None:
        self.attempts = [attempt for attempt in self.attempts if attempt.time > now - DAY]
        self.breakers = {cause: item for cause, item in self.breakers.items() if item.time > now - DAY}

    def forget_lifted_fences(self, standing: Container[str], now: float) -> None:
        """Drop the record of each fence that a person has deleted, since it says nothing about the node now."""
        self.fences = {
            name: fence
            for name, fence in self.fences.items()
            if name in standing or (fence.awaited and now < fence.time + CREDENTIAL_LIFE)
        }

    def note_unproven(self, host: str, run_id: str, causes: List[str], checks: Sequence["CheckArgs"], now: int) -> None:
        """Record that a run is about to edit a host without slurmd, or to prove an earlier run's edit there."""
        earlier = self.unproven.get(host)
        runs = other_editors(earlier, run_id) if earlier else []
        if checks or earlier:
            self.unproven[host] = Fence(run_id, now, None, None, causes, earlier_runs=runs, checks=checks)

    def forget_unproven(self, hosts: Iterable[str], run_id: str) -> None:
        """Drop this run's records of hosts on which it has proven, undone or reported each edit."""
        for host in hosts:
            if host in self.unproven and self.unproven[host].run_id == run_id:
                del self.unproven[host]

    def discount(self, target: str, run_id: str) -> None:
        """Keep a run's attempts on a target out of the count for flapping. Its change still uses up the budget."""
        own = [item for item in self.attempts if (item.target, item.run_id) == (target, run_id)]
        others = [item for item in self.attempts if item not in own]
        self.attempts = [*others, *(item._replace(causes=[]) for item in own if item.kind == "change")]

    def forget_doubts(self, causes: Iterable[str]) -> None:
        chosen = set(causes)
        self.attempts = [item for item in self.attempts if item.kind != "doubt" or chosen.isdisjoint(item.causes)]

    def forget_attempts(self, targets: Iterable[str]) -> None:
        chosen = set(targets)
        self.attempts = [attempt for attempt in self.attempts if attempt.target not in chosen]


def editors(fence: Fence) -> List[str]:
    """Return the runs that may have edited files behind the fence, oldest first."""
    only_starts_slurmd = fence.presumed and not fence.checks
    return [*fence.earlier_runs, *([fence.run_id] if fence.causes and not only_starts_slurmd else [])]


def other_editors(fence: Fence, run_id: str) -> List[str]:
    """Return the `earlier_runs` of the record that this run makes when it takes the fence over."""
    return [editor for editor in editors(fence) if editor != run_id]


def without_checks(data: "StateData") -> "StateData":
    """Return the state as it may be shown. A proof job's script can hold a site's job wrapper."""
    shown = copy.deepcopy(data)
    for record in (*shown["fences"].values(), *shown.get("unproven", {}).values()):
        record.pop("checks", None)
    return shown


def fell_silent(node: Node, origin: Optional[Stamp]) -> bool:
    """Whether Slurm set it DOWN after we resumed it, and so may return it by itself as soon as it answers."""
    if not origin or node.stamp == origin or node.state != "down" or "drain" in node.flags:
        return False
    return node.reason in ("Not responding", f"{origin.reason} : Not responding")  # some versions keep the old text


def lost_its_reason(node: Node, fence: Fence) -> bool:
    """Whether Slurm or NHC has written over the reason that a node had when a person asked to resume it.

    NHC resumes a node that has only its reason, so the person's must come back beside that too.
    """
    reason = node.reason or ""
    is_a_programs = all(map(_SLURMS_OWN.fullmatch, reason.split(" : "))) or reason.startswith("NHC:")
    if fell_silent(node, fence.origin):  # It gets its own reason back, with nothing added.
        return False
    was_written = fence.origin and fence.origin.reason and fence.origin.reason != node.reason
    return bool(fence.by_request and was_written and node.is_out and is_a_programs)


def _record(kind: Any, item: Dict[str, Any]) -> Any:
    stamps = {key: Stamp(**item[key]) for key in ("seen", "origin", "presumed") if item.get(key) is not None}
    times: Dict[str, int] = {key: int(item[key]) for key in ("time", "expires", "earliest", "latest") if key in item}
    return kind(**dict(item, **stamps, **times))


def _plain(value: Any) -> Any:
    if isinstance(value, Fence):  # The fields that have a default are stored only when they are set.
        value = {key: item for key, item in value._asdict().items() if item or key not in Fence._field_defaults}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
