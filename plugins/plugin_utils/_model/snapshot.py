"""What the rules are shown: the cluster, its hosts and their evidence."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from enum import Enum, auto
from typing import TYPE_CHECKING

from ...module_utils._controller.chances import Chances
from ...module_utils._controller.reboot_progress import Progress, progress_of
from ...module_utils._controller.state import State
from ...module_utils._controller.types import ConfSummary, HeldJob, RecentUsers, Survey
from ...module_utils._holds import Hold
from ...module_utils._logs.types import Sighting
from ...module_utils._records.survey import no_records
from ...module_utils._records.types import Records
from ...module_utils._slurm.node import Node
from .holds import hold_in
from .reasons import Drain, classify, with_history
from .settings import CustomReason, Settings

if TYPE_CHECKING:  # An idle run has no evidence, and need not make every subject's types.
    from ...module_utils._evidence import HostEvidence

REPEAT_OFFENCES = 3  # A node that fails this often within 30 days is a repeat offender.


class Pasted(Enum):
    """A kind of input that `explain` can be given."""

    NODE_STATES = auto()
    SINFO = auto()
    REASONS = auto()
    SLURMD_LOG = auto()
    SLURMCTLD_LOG = auto()
    SSSD_LOG = auto()
    JOB_OUTPUT = auto()
    OTHER = auto()


@dataclass(frozen=True)
class NodeView:
    slurm: Node  # as first seen
    drain: Drain | None = None  # also for a node that only our fence keeps from users
    fenced: bool = False
    reboot: Progress | None = None  # This is how far the reboot has come, if we asked for one in the last 7 days.

    @property
    def name(self) -> str:
        return self.slurm.name

    @property
    def is_closed(self) -> bool:
        return bool(self.drain) or self.fenced

    @property
    def is_rebooting(self) -> bool:
        """Whether a reboot of ours is on its way to a proof. A fence on such a node is meant to be there."""
        return self.reboot in (Progress.UNDER_WAY, Progress.BACK)


@dataclass
class Cluster:
    nodes: dict[str, NodeView]
    now: float
    hostlist: str = ""
    config: dict[str, str] = field(default_factory=dict)
    reserved: dict[str, str] = field(default_factory=dict)
    held_jobs: list[HeldJob] = field(default_factory=list)
    memory: State = field(default_factory=State)
    memory_error: str | None = None
    clock_offset: list[float] | None = None  # the least and most that the controller is ahead of the control node
    key_tag: str | None = None  # of the controller's MUNGE key
    jobs: dict[str, list[str]] = field(default_factory=dict)  # The ids of the jobs on each closed node.
    obstacles: dict[str, Hold] = field(default_factory=dict)  # Why no proof could run on a closed node.
    history_gaps: dict[str, str] = field(default_factory=dict)  # Why a node's earlier reasons are unknown.
    recent_users: RecentUsers = field(default_factory=lambda: RecentUsers(names={}, nodes={}, partitions={}))
    answering_since: dict[str, float] = field(default_factory=dict)  # When a node that was silent last answered again.
    chances: Chances = field(default_factory=Chances)  # The retries and reboots of the last 7 days.
    records: Records = field(default_factory=no_records)
    repeat_offenders: dict[str, int] = field(default_factory=dict)  # How often each went out, this time included.
    conf: ConfSummary | None = None  # This is the controller's slurm.conf.
    sightings: list[Sighting] = field(default_factory=list)  # These are from slurmctld's log.

    @classmethod
    def from_survey(cls, survey: Survey, site_reasons: Sequence[CustomReason] = ()) -> Cluster:
        memory = State(survey["memory"])
        fenced = set(survey["fenced"])
        memory.forget_lifted_fences(fenced, survey["now"])
        chances, nodes = Chances(survey["chances"]), {}
        for node in map(Node.from_dict, survey["nodes"]):
            origin = memory.origin_of(node)
            drain = origin and classify(origin, survey["config"], site_reasons)
            asked = chances.reboots.get(node.name)
            reboot = progress_of(asked, node, origin, survey["now"]) if asked else None
            # The history of a node that is still out for our reboot was checked before we asked for it.
            if drain and node.name in survey["histories"] and reboot in (None, Progress.OVER):
                drain = with_history(drain, survey["histories"][node.name], site_reasons)
            nodes[node.name] = NodeView(node, drain, node.name in fenced, reboot)
        return cls(
            nodes=nodes,
            now=survey["now"],
            hostlist=survey["hostlist"],
            config=survey["config"],
            reserved=survey["reserved"],
            conf=survey.get("conf"),
            sightings=survey.get("sightings", []),
            held_jobs=survey["held_jobs"],
            memory=memory,
            memory_error=survey["memory_error"],
            clock_offset=survey.get("clock_offset"),
            key_tag=survey["key_tag"],
            jobs=survey["jobs"],
            obstacles={node: hold for node, data in survey["obstacles"].items() if (hold := hold_in(data))},
            history_gaps=survey["history_gaps"],
            recent_users=survey["recent_users"],
            answering_since=survey["answering_since"],
            chances=chances,
            records=survey["records"],
            repeat_offenders=_repeat_offenders(nodes, survey["records"]),
        )


def _repeat_offenders(nodes: dict[str, NodeView], records: Records) -> dict[str, int]:
    failed = [view.name for view in nodes.values() if view.drain and view.drain.owner != "person"]
    times = {name: 1 + len(records["recent"]["failures"].get(name, ())) for name in failed}
    return {name: number for name, number in times.items() if number >= REPEAT_OFFENCES}


def _no_evidence() -> HostEvidence:
    return {}


@dataclass
class Host:
    name: str
    node: NodeView | None = None
    roles: frozenset[str] = frozenset()  # of compute, controller and ondemand
    evidence: HostEvidence = field(default_factory=_no_evidence)
    failure: str | None = None  # why the collector gave no answer
    unreachable: bool = False
    is_peer: bool = False  # It is one of Snapshot.peers.

    @property
    def drain(self) -> Drain | None:
        return self.node.drain if self.node else None

    @property
    def is_someone_elses(self) -> bool:
        """Whether a person or another tool has taken its node out, so that its files must be left alone."""
        return bool(self.drain and self.drain.owner != "slurm")

    def clock(self, moment: float | None) -> str:
        """Write a time as this host's logs do."""
        if moment is None:
            return "an unknown time"
        offset = self.evidence.get("utc_offset")
        zone = None if offset is None else timezone(timedelta(seconds=offset))
        return datetime.fromtimestamp(moment, zone).strftime("%Y-%m-%d %H:%M:%S")


@dataclass
class Snapshot:
    """Everything that was seen, at one moment."""

    settings: Settings
    cluster: Cluster = field(default_factory=lambda: Cluster({}, time.time()))
    hosts: dict[str, Host] = field(default_factory=dict)
    pasted: frozenset[Pasted] = frozenset()  # `explain` was given these, so no advice may ask for them.
    # Working nodes outside a narrowed run. They are only looked at for comparison, and get no finding.
    peers: dict[str, Host] = field(default_factory=dict)
