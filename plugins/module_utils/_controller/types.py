"""The arguments and answers of the controller's modules. Import this only for type checking.

A name that ends in Args is what a caller sends, so it may leave out whatever has a default.
"""

from typing import Dict, List, Optional, TypedDict

from .._logs.types import Sighting
from .._records.types import Records


class StampData(TypedDict):
    """A node's reason, with its author and time."""

    reason: Optional[str]
    user: Optional[str]
    time: Optional[int]


class NodeData(TypedDict):
    """The fields of a `Node`."""

    name: str
    state: str
    flags: List[str]
    reason: Optional[str]
    reason_user: Optional[str]
    reason_time: Optional[int]
    hostname: Optional[str]
    address: Optional[str]
    version: Optional[str]
    boot_time: Optional[int]
    partitions: Optional[List[str]]
    cpus: int
    cpus_free: int
    memory: int
    memory_free: int
    gpus: int
    gpus_free: int
    threads: int
    tmp_disk: int
    reserved_for: Optional[str]


class HoldData(TypedDict):
    """The fields of a `Hold`."""

    code: str
    why: str
    next_step: str
    retry_after: Optional[int]


class MaybeHold(TypedDict, total=False):
    """The fields of a `Hold`, in an answer that has either all of them or none."""

    code: str
    why: str
    next_step: str
    retry_after: Optional[int]


class CanaryArgs(TypedDict, total=False):
    """Who runs proof jobs, and where."""

    user: str
    partition: Optional[str]
    account: Optional[str]
    qos: Optional[str]
    args: List[str]


class ControlArgs(TypedDict, total=False):
    """What every module that changes the cluster takes."""

    slurm_bin_dir: Optional[str]
    state_dir: str
    run_id: str
    lock_wait: int
    take_over: Optional[str]


# memory


class _FenceData(TypedDict):
    run_id: str
    time: int
    seen: Optional[StampData]
    origin: Optional[StampData]
    causes: List[str]


class FenceData(_FenceData, total=False):
    """The fields of a `Fence`."""

    presumed: StampData
    verdict: str
    unanswered: int
    by_request: bool
    awaited: bool
    earlier_runs: List[str]
    checks: List["CheckArgs"]


class RestoredData(TypedDict):
    """The fields of a `Restored`."""

    origin: StampData
    earliest: int
    latest: int


class AttemptData(TypedDict):
    """The fields of an `Attempt`."""

    target: str
    time: int
    run_id: str
    kind: str
    causes: List[str]


class BreakerData(TypedDict):
    """The fields of a `Breaker`."""

    target: str
    time: int
    run_id: str


class LeaseData(TypedDict):
    """The fields of a `Lease`."""

    run_id: str
    expires: int
    holder: str


class PauseData(TypedDict):
    """The fields of a `Pause`."""

    note: str
    time: int


class _SeldomStored(TypedDict, total=False):
    unproven: Dict[str, FenceData]  # The hosts without slurmd whose edits are waiting for their proof.


class StateData(_SeldomStored):
    """The content of state.json."""

    format: int
    fences: Dict[str, FenceData]
    restored: Dict[str, RestoredData]
    attempts: List[AttemptData]
    breakers: Dict[str, BreakerData]
    lease: Optional[LeaseData]
    pause: Optional[PauseData]
    rolled_back: Dict[str, List[str]]  # For each target, the causes whose repair a person undid, or ["all"].


class RolledBackArgs(TypedDict):
    """A run whose repairs a person has undone on some of its targets."""

    run_id: str
    targets: List[str]


class StateArgs(ControlArgs, total=False):
    """The arguments of the memory module."""

    paused: Optional[bool]
    note: Optional[str]
    reset: List[str]
    lift: List[str]
    rolled_back: Optional[RolledBackArgs]


class StateResult(TypedDict):
    """The result of the memory module."""

    changed: bool
    memory: StateData
    lifted: List[str]
    not_lifted: Dict[str, str]  # Each fence that stays although it was to be lifted, and why.
    diff: Dict[str, StateData]


# chances.json


class RetryData(TypedDict):
    """The fields of a `Retry`."""

    time: int
    run_id: str
    used: bool


class RebootData(TypedDict):
    """The fields of a `Reboot`."""

    time: int
    run_id: str
    reason: str
    reason_time: Optional[int]
    boot_id: str
    accepted: bool


class ChancesData(TypedDict):
    """The content of chances.json."""

    format: int
    retries: Dict[str, RetryData]
    reboots: Dict[str, RebootData]


# cluster_info


class SurveyArgs(TypedDict, total=False):
    """The arguments of cluster_info."""

    slurm_bin_dir: Optional[str]
    state_dir: str
    out_of_service: bool
    canary: CanaryArgs
    by_request: bool
    log_needles: List[str]
    with_checks: bool


class ConfSummary(TypedDict):
    """A slurm.conf with its included files, without comments, order, spacing or secrets."""

    path: str
    fingerprint: str
    settings: Dict[str, str]  # The keys are in lower case.
    spelling: Dict[str, str]


class HeldJob(TypedDict):
    """A job that Slurm held after a failed launch."""

    id: str
    user: str
    reason: str


class RecentUsers(TypedDict):
    """Some users who should resolve on the nodes."""

    names: Dict[str, str]  # The key is a uid.
    nodes: Dict[str, List[int]]  # The uids of the last jobs on each node that is out or fenced.
    partitions: Dict[str, List[int]]  # The uids of each partition's newest jobs.


class ClosedNodes(TypedDict):
    """What the survey says of the nodes that are out or fenced."""

    histories: Dict[str, Optional[List[str]]]
    history_gaps: Dict[str, str]  # Why a node's history is None.
    jobs: Dict[str, List[str]]  # The ids of the jobs on each.
    obstacles: Dict[str, HoldData]  # Why no proof could run on one.
    answering_since: Dict[str, float]  # When each node that had been silent last began to answer.
    sightings: List[Sighting]  # What slurmctld logged since the oldest drain.


class References(TypedDict):
    """What the survey gives to compare nodes with."""

    recent_users: RecentUsers
    conf: Optional[ConfSummary]  # The controller's slurm.conf.
    key_tag: Optional[str]


class OwnSurvey(ClosedNodes, References):
    """What the controller itself says."""

    now: float
    hostlist: str
    nodes: List[NodeData]
    fenced: List[str]
    reserved: Dict[str, str]
    config: Dict[str, str]
    chances: Optional[ChancesData]
    held_jobs: List[HeldJob]
    memory: Optional[StateData]
    memory_error: Optional[str]
    records: Records


class Survey(OwnSurvey, total=False):
    """The `cluster` in the result of cluster_info."""

    clock_offset: List[float]  # The action adds this.


# node_fence


class _Expected(TypedDict):
    stamp: Optional[StampData]
    fenced: bool


class Expected(_Expected, total=False):
    """A node as the diagnosis saw it."""

    cpus_free: Optional[int]
    jobs: Optional[List[str]]


class _Named(TypedDict):
    name: str


class FenceTargetArgs(_Named, total=False):
    """One of node_fence's targets."""

    is_node: bool
    expect: Optional[Expected]
    causes: Optional[List[str]]
    users: Optional[List[str]]
    proof_optional: bool
    presumed: Optional[StampData]
    undo: bool
    retry: bool
    checks: Optional[List["CheckArgs"]]


class FenceArgs(ControlArgs, total=False):
    """The arguments of node_fence."""

    targets: List[FenceTargetArgs]
    canary: CanaryArgs
    max_nodes: int
    proven_causes: List[str]
    by_request: bool
    holder: str


class FenceAnswer(MaybeHold):
    """What node_fence says of one target."""

    name: str
    status: str  # A `Status`.
    fenced: bool  # This run must release it, whatever its status.
    first_of: List[str]


class FenceResult(TypedDict):
    """The result of node_fence."""

    changed: bool
    targets: List[FenceAnswer]
    locked_by: Optional[LeaseData]  # The lease that kept this run out.
    error: Optional[str]  # What stopped the work halfway. The targets that it did not reach are held.
    diff: Dict[str, str]


# node_proof


class _CheckArgs(TypedDict):
    name: str
    script: str


class CheckArgs(_CheckArgs, total=False):
    """The fields of a `Check`."""

    user: Optional[str]
    args: Optional[List[str]]
    exit_codes: Optional[Dict[str, str]]
    inconclusive: Optional[List[int]]
    minutes: int
    optional: bool


class ProofTargetArgs(_Named, total=False):
    """One of node_proof's targets."""

    is_node: bool
    cpus_free: Optional[int]
    jobs: Optional[List[str]]
    checks: List[CheckArgs]


class ProofArgs(ControlArgs, total=False):
    """The arguments of node_proof."""

    targets: List[ProofTargetArgs]
    canary: CanaryArgs
    max_nodes: int
    fenced: bool
    timeout: int
    proof_script: Optional[str]  # The text of the script, not its path.


class ProofJobData(TypedDict):
    """A proof job that was submitted."""

    id: str
    check: str
    user: str


class _Released(TypedDict, total=False):
    lifted: bool  # Only where node_proof has raised the fence itself.


class ProofAnswer(_Released):
    """What node_proof says of one target."""

    name: str
    verdict: str  # A `Verdict`.
    why: str
    hold: Optional[HoldData]  # What kept a proof from running, if the verdict is untested or held.
    jobs: List[ProofJobData]
    skipped: Dict[str, str]  # Each part of the proof that could not run, and why.
    node: Optional[NodeData]


class ProofResult(TypedDict):
    """The result of node_proof."""

    changed: bool
    targets: List[ProofAnswer]
    diff: Dict[str, str]


# node_release


class ReleaseNodeArgs(TypedDict):
    """One of node_release's nodes."""

    name: str
    proven: bool


class ReleaseArgs(ControlArgs, total=False):
    """The arguments of node_release."""

    nodes: List[ReleaseNodeArgs]
    failed_causes: Dict[str, str]  # Each cause that is to be stopped, and the target where its proof failed.
    doubted_causes: Dict[str, str]  # The same, where the target's own fault may explain it. A second stops the cause.
    interrupted: List[str]  # The nodes whose proof could not be finished.
    hosts: List[str]  # The hosts without slurmd that the run is done with.


class _ReleaseAnswer(MaybeHold):
    name: str
    lifted: bool


class ReleaseAnswer(_ReleaseAnswer, total=False):
    """What node_release says of one node. It has a hold if the fence was not lifted."""

    node: NodeData


class ReleaseResult(TypedDict):
    """The result of node_release."""

    changed: bool
    nodes: List[ReleaseAnswer]
    stopped_causes: List[str]  # Those of failed_causes and doubted_causes that are now stopped.
    unrecorded: Optional[str]  # Why the state folder could not be written. The answers hold all the same.
    diff: Dict[str, str]


# node_reboot


class RebootTargetArgs(_Named, total=False):
    """One of node_reboot's targets."""

    boot_id: str
    expect: Optional[StampData]
    causes: Optional[List[str]]


class RebootArgs(ControlArgs, total=False):
    """The arguments of node_reboot."""

    targets: List[RebootTargetArgs]
    max_nodes: int


class RebootAnswer(TypedDict):
    """What node_reboot says of one target."""

    name: str
    hold: Optional[HoldData]  # It is None if Slurm was asked to reboot the node.


class RebootResult(TypedDict):
    """The result of node_reboot."""

    changed: bool
    targets: List[RebootAnswer]
    diff: Dict[str, str]


# node_state


class NodeStateArgs(TypedDict):
    """The arguments of node_state."""

    name: str
    state: str
    reason: Optional[str]
    current_reason: Optional[str]
