"""Lifts fences, having first closed each node that users must not get."""

import contextlib
import time
from typing import TYPE_CHECKING, Dict, List, Mapping, Optional, Sequence

from .._errors import MedicError
from .._holds import Hold, HoldCode, controller_hold
from .._slurm.client import NoAnswerError, RefusedError, Slurm
from .._slurm.node import Node, Stamp
from .fence import lift_fence, read_reservations
from .state import CREDENTIAL_LIFE, Attempt, Breaker, Fence, Restored, State, fell_silent, lost_its_reason
from .statuses import Verdict
from .store import Store

if TYPE_CHECKING:
    from .types import ReleaseAnswer

_STAMP_WINDOW = 120
_NOT_OURS = Hold(HoldCode.FENCE_LOST, "this run holds no fence on it", "Run again.", 0)
_AWAITED = Hold(
    HoldCode.WRITE_UNANSWERED,
    "Slurm did not answer the order to fence it, and may still carry that out",
    "Run again, to lift the fence if it has appeared.",
    0,
)


def unanswered_hold(sent: int) -> Hold:
    why = "Slurm did not answer the order to resume it, and may still carry that out"
    wait = max(0, int(sent + CREDENTIAL_LIFE - time.time()))
    return Hold(HoldCode.WRITE_UNANSWERED, why, "Run again, to finish the proof or undo it.", wait)


def release_all(
    slurm: Slurm, store: Store, proven: Mapping[str, bool], interrupted: Sequence[str] = ()
) -> List["ReleaseAnswer"]:
    """Release each of these nodes that this run has fenced, and answer for every one, whatever goes wrong."""
    fences = {name: fence for name, fence in store.read().fences.items() if fence.run_id == store.run_id}
    fences = {name: fences[name] for name in proven if name in fences}
    # Jobs that passed before a health check which could not be run show no fault.
    unjudged = [name for name in interrupted if name in fences and fences[name].verdict == Verdict.PASSED]
    fences.update({name: fences[name]._replace(verdict=None) for name in unjudged})
    answers: Dict[str, ReleaseAnswer] = {}
    missed = _NOT_OURS
    try:
        standing, nodes = read_reservations(slurm).fences if fences else {}, slurm.nodes(fences)
        for name, fence in fences.items():
            if fence.awaited and name not in standing:
                answers[name] = _kept(name, _AWAITED)
            else:
                answers[name] = _release(slurm, store, nodes.get(name) or deleted_node(name), fence, proven[name])
        if any("MAINT" in standing.get(name, ()) for name in fences):
            _free_stranded_jobs(slurm)
    except MedicError as error:
        missed = controller_hold(error)
    with store.if_possible():
        _record(store, [answer for answer in answers.values() if answer["lifted"]], proven)
    return [answers.get(name) or _kept(name, missed if name in fences else _NOT_OURS) for name in proven]


def stop_causes(state: State, run_id: str, failed: Mapping[str, str], doubted: Mapping[str, str]) -> List[str]:
    """Stop each cause that has failed its first proof, or that a second target has cast doubt on. Return them."""
    now, stopped = int(time.time()), dict(failed)
    for cause, target in doubted.items():
        if any(cause in past.causes and past.target != target for past in state.recent("doubt", 0)):
            stopped.setdefault(cause, target)
        else:
            state.attempts.append(Attempt(target, now, run_id, "doubt", [cause]))
    state.breakers.update({cause: Breaker(target, now, run_id) for cause, target in stopped.items()})
    state.forget_doubts(stopped)
    return sorted(stopped)


def _release(slurm: Slurm, store: Store, node: Node, fence: Fence, proven: bool) -> "ReleaseAnswer":
    """Release one node. Only a controller that has stopped answering raises an error, to spare the rest the wait."""
    name = node.name
    is_unsettled = fence.unanswered and time.time() < fence.unanswered + CREDENTIAL_LIFE
    if is_unsettled and node.stamp == fence.seen:
        return _kept(name, unanswered_hold(fence.unanswered or 0))
    try:
        if _drain_needed(node, fence, proven):
            node = _drain_again(slurm, store, slurm.node(name), fence, proven)
        lift_fence(slurm, name)
    except NoAnswerError:
        slurm.reservations()
        why = "Slurm did not answer while it was being released"
        return _kept(name, Hold(HoldCode.WRITE_UNANSWERED, why, "Run again, to lift the fence.", 0))
    except MedicError as error:
        return _kept(name, Hold(HoldCode.FENCE_REFUSED, str(error), "See slurmctld's log, then run again."))
    return {"name": name, "lifted": True, "node": node.to_dict()}


def deleted_node(name: str) -> Node:
    """Return a stand-in for a node that Slurm no longer has. It counts as out, so nothing is written to it."""
    return Node(name, "error", [], "Slurm no longer has this node")


def _kept(name: str, hold: Hold) -> "ReleaseAnswer":
    answer: ReleaseAnswer = {"name": name, "lifted": False}
    return {**answer, **hold.to_dict()}


def _drain_needed(node: Node, fence: Fence, proven: bool) -> Optional[Stamp]:
    """Return the drain that the node must have before its fence is lifted, unless it is right as it is."""
    origin = fence.origin
    if origin and lost_its_reason(node, fence):
        has_both = f"{origin.reason}".endswith(f" : {node.reason}")
        return origin if has_both else origin._replace(reason=f"{origin.reason} : {node.reason}")
    # A node that was in service stays in service, unless its slurmd was dead and a job or check has failed since.
    if not origin and fence.verdict in (Verdict.PASSED, Verdict.FAILED):
        origin = fence.presumed
    return origin if fell_silent(node, origin) or not (node.is_out or proven) else None


def _drain_again(slurm: Slurm, store: Store, node: Node, fence: Fence, proven: bool) -> Node:
    """Drain a node that has just been read again, and note that the drain, which Slurm stamps as ours, is not."""
    origin = _drain_needed(node, fence, proven)
    if not origin:
        return node
    origin = origin._replace(reason=origin.reason or "drained with no reason given")
    now = int(time.time())
    _remember(store, node.name, Restored(origin, now - 1, now + _STAMP_WINDOW))  # We may die before the next reading.
    failure = None
    try:
        slurm.update_node(node.name, "DRAIN", origin.reason)
    except (RefusedError, NoAnswerError) as error:  # Slurm may have written the reason all the same.
        failure = error
    node = slurm.node(node.name)
    is_written = node.is_out and node.reason == origin.reason
    if failure and not is_written:
        raise failure
    if is_written and node.reason_time:
        _remember(store, node.name, Restored(origin, node.reason_time, node.reason_time))
    return node


def _remember(store: Store, name: str, restored: Restored) -> None:
    with store.if_possible(), store.update() as state:
        state.restored[name] = restored


def _free_stranded_jobs(slurm: Slurm) -> None:
    """Slurm 22.05 holds a reservation's job that a MAINT fence has kept off its node, so let such jobs try again."""
    for job in slurm.jobs("--states=PENDING"):
        if job.reason == "BadConstraints" and job.reservation not in ("", "(null)"):
            with contextlib.suppress(RefusedError):  # It has been cancelled meanwhile.
                slurm.call("scontrol", "release", job.id)


def _record(store: Store, lifted: List["ReleaseAnswer"], proven: Mapping[str, bool]) -> None:
    lines: List[Dict[str, object]] = []
    with store.update() as state:
        for answer in lifted:
            name = answer["name"]
            node = Node.from_dict(answer["node"])
            fence = state.fences.pop(name, None)
            if not node.is_out:
                state.restored.pop(name, None)
                state.forget_doubts(fence.causes if fence and proven[name] else [])
            lines.append({"node": name, "proven": proven[name], "state": node.condition, "reason": node.reason})
    store.audit_each("release", lines)
