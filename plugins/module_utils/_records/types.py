"""What the controller keeps beyond a day: the history, and what people were told.

Managed hosts import this only for type checking.
"""

from typing import Dict, List, Optional, TypedDict


class Outage(TypedDict):
    """A time for which a node was out of service. A later line with the same node and `since` replaces it."""

    node: str
    since: int
    until: Optional[int]  # It is None while the node is out.
    cause: str
    reason: str
    owner: str  # Who wrote the reason: slurm, tool, person or unknown.
    cpus: int
    gpus: int
    found: str  # What the diagnosis said.
    evidence: List[str]
    by: str  # Who or what brought the node back.
    proof: str
    run_id: str  # It is empty for an outage that only accounting knows.


class RepairRecord(TypedDict):
    """A repair that a run made and left in place."""

    host: str
    node: Optional[str]
    time: int
    cause: str
    found: str
    edits_file: bool
    run_id: str


class Recent(TypedDict):
    """What every run needs of the history."""

    open: Dict[str, Outage]
    failures: Dict[str, List[int]]  # When each of a node's ended outages began, unless a person took it out.
    edits: Dict[str, Dict[str, List[int]]]  # When a host's files were repaired, by cause.


class News(TypedDict):
    """One thing to tell about one host."""

    kind: str
    cause: str
    why: str
    next_step: str


class Told(TypedDict):
    """What one channel knows of one host."""

    host: Optional[str]  # Its name in the inventory.
    out: List[str]  # Each state that was told since the node went out.
    found: List[str]  # Each finding that was told while it was in service.
    unsent: List[News]  # What a failed delivery still owes.


class Records(TypedDict):
    """What the survey brings of these files."""

    recent: Recent
    told: Dict[str, Dict[str, Told]]  # By channel, then by node or host.
    problems: List[str]  # Why a file could not be read.


class RecordsArgs(TypedDict, total=False):
    """The arguments of the operation that records."""

    state_dir: str
    outages: List[Outage]
    repairs: List[RepairRecord]
    told: Dict[str, Dict[str, Optional[Told]]]  # None forgets the host.


class HistoryData(TypedDict):
    """The `history` in the result of history_info."""

    now: int
    cluster: Optional[str]
    config: Dict[str, str]  # It says whose reasons are Slurm's own.
    lines: str  # history.jsonl, as `pack` gives it.
    events: str  # What sacctmgr printed.
    out: Optional[List[str]]  # The nodes that are out now, or None if slurmctld did not say.
    hostlist: Optional[str]
    notes: List[str]
