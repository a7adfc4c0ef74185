"""What a run asks of single hosts, and how each host's task does it."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from ...module_utils._quoting import failure_line
from .remote import Call, CallError, clock_offset
from .workspace import HostStep

if TYPE_CHECKING:
    from ...module_utils._evidence import HostEvidence

_LOGIN_SECONDS = 60
_RESTORE_SECONDS = 600
_TIMED_OUT = (124, 137)  # The exit codes of timeout(1).


class Failure(NamedTuple):
    """Why a host did not do what was asked."""

    why: str
    unreachable: bool = False
    stops_run: bool = False


class EvidenceArgs(TypedDict):
    """The arguments of host_evidence."""

    subjects: Mapping[str, Mapping[str, object]]
    node: str
    since: float
    timeout: int
    slurm_bin_dir: str | None


class RestoreArgs(TypedDict):
    """The arguments of file_rollback."""

    run_id: str
    node: str | None
    state_dir: str
    slurm_bin_dir: str | None


class _RestoredFile(TypedDict):
    path: str
    status: Literal["restored", "unchanged", "refused"]


class RestoredFile(_RestoredFile, total=False):
    """One item of what file_rollback returns."""

    why: str


class Restored(NamedTuple):
    """What file_rollback did on a host."""

    files: list[RestoredFile]
    patch: str


@dataclass(frozen=True)
class Edits:
    """The repairs of one host in a wave."""

    by_role: Mapping[str, list[Mapping[str, object]]] = field(default_factory=dict)


class HealthCheck(NamedTuple):
    """How to run a node's HealthCheckProgram."""

    program: str
    node: str
    seconds: int


class FollowUp(NamedTuple):
    """What a host does after its proof job."""

    health_check: HealthCheck | None  # It has none if its proof has already failed.
    undo: list[RestoreArgs]  # These runs are undone, in this order, unless the health check passes.


class FollowedUp(NamedTuple):
    """What came of a FollowUp."""

    unhealthy: str = ""  # What the health check said, if it failed.
    not_checked: str = ""  # Why it could not be run.
    undone: Restored | Failure | None = None


EXAMINE: HostStep[EvidenceArgs, HostEvidence | Failure] = HostStep("examine")
REPAIR: HostStep[Edits, None] = HostStep("repair")
FOLLOW_UP: HostStep[FollowUp, FollowedUp] = HostStep("follow_up")
RESTORE: HostStep[RestoreArgs, Restored | Failure] = HostStep("restore")


def examine(call: Call, arguments: EvidenceArgs) -> HostEvidence | Failure:
    asked = time.time()
    seconds = arguments["timeout"] * len(arguments["subjects"]) + _LOGIN_SECONDS
    try:
        evidence: HostEvidence = call("nodemedic.slurm.host_evidence", arguments, seconds)["evidence"]
    except CallError as error:
        return _failure(error)
    evidence["clock_offset"] = clock_offset(evidence["now"], asked)
    return evidence


def restore(call: Call, arguments: RestoreArgs) -> Restored | Failure:
    try:
        result = call("nodemedic.slurm.file_rollback", arguments, _RESTORE_SECONDS)
    except CallError as error:
        return _failure(error)
    return Restored(result["files"], result["diff"]["prepared"])


def follow_up(call: Call, request: FollowUp) -> FollowedUp:
    outcome = _check_health(call, request.health_check) if request.health_check else FollowedUp()
    if request.undo and (outcome.unhealthy or not request.health_check):
        return outcome._replace(undone=_restore_in_turn(call, request.undo))
    return outcome


def _restore_in_turn(call: Call, requests: list[RestoreArgs]) -> Restored | Failure:
    done = Restored([], "")
    for request in requests:
        answer = restore(call, request)
        if isinstance(answer, Failure):
            return answer
        done = Restored([*done.files, *answer.files], done.patch + answer.patch)
    return done


def _check_health(call: Call, check: HealthCheck) -> FollowedUp:
    """Run the program as slurmd would."""
    limit = ["timeout", "--kill-after=5", str(check.seconds)]
    argv = [*limit, "env", "-i", f"SLURMD_NODENAME={check.node}", check.program]
    try:
        call("ansible.legacy.command", {"argv": argv, "expand_argument_vars": False}, check.seconds + _LOGIN_SECONDS)
    except CallError as error:
        result = error.result
        if "stdout" not in result:
            return FollowedUp(not_checked=str(error))
        how = f"did not end in {check.seconds} s" if result["rc"] in _TIMED_OUT else f"exited {result['rc']}"
        said = failure_line(f"{result['stdout']}\n{result['stderr']}")
        return FollowedUp(unhealthy=f"its health check {how}: {said or 'it printed nothing'}")
    return FollowedUp()


def _failure(error: CallError) -> Failure:
    return Failure(str(error), bool(error.result.get("unreachable")))
