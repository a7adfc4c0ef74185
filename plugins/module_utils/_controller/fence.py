"""The fence: a reservation that keeps users off one node while it is repaired and proven."""

import contextlib
import time
from typing import List, Optional

from .._errors import MedicError
from .._slurm.client import NoAnswerError, RefusedError, Slurm
from .._slurm.node import Node, Stamp
from .proof_job import JOB_NAME
from .reservations import FENCE_PREFIX, Reservations
from .state import Fence, State, other_editors
from .statuses import Verdict

LATE_ANSWER_WAIT = 10  # A slurmctld that has stalled may answer a reading before it carries out an earlier write.
_CANCEL_WAIT = 30
_LOST = Stamp("found behind a nodemedic fence whose record is lost")


def fence_name(node: str) -> str:
    return FENCE_PREFIX + node


def read_reservations(slurm: Slurm) -> Reservations:
    return Reservations(slurm.reservations(), time.time())


def fence_record(state: State, node: Node, run_id: str, exists: bool) -> Fence:
    """Return this run's record of a node's fence, which keeps what an earlier run knew about it."""
    earlier = state.fences.get(node.name)
    origin = state.origin_of(node) or (_LOST if exists and not earlier else None)
    if not earlier:
        return Fence(run_id, int(time.time()), node.stamp, origin, [])
    return earlier._replace(
        run_id=run_id,
        time=int(time.time()),
        seen=node.stamp,
        origin=origin,
        verdict=earlier.verdict if earlier.verdict == Verdict.FAILED else None,
        unanswered=earlier.unanswered if node.stamp == earlier.seen else None,
        awaited=False,
        earlier_runs=other_editors(earlier, run_id),
    )


def raise_fence(slurm: Slurm, node: str, users: List[str], reservations: Reservations) -> None:
    """Reserve the node for these users, or for the first alone if accounting knows no association of another."""
    try:
        _reserve(slurm, node, users, reservations)
    except RefusedError:
        if len(set(users)) == 1:
            raise
        _reserve(slurm, node, users[:1], reservations)


def strengthen_fence(slurm: Slurm, node: str, reservations: Reservations) -> None:
    """Make the fence a MAINT one if a reservation that calls for this has appeared since it was raised."""
    if reservations.needs_maint(node) and "MAINT" not in reservations.fences[node]:
        slurm.call("scontrol", "update", f"ReservationName={fence_name(node)}", "Flags=MAINT")


def lift_fence(slurm: Slurm, node: str) -> None:
    """Delete the reservation. Slurm refuses while a job of it is pending or running, so ours are cancelled."""
    give_up = time.monotonic() + _CANCEL_WAIT
    failure: Optional[MedicError] = None
    while time.monotonic() < give_up:
        try:
            slurm.call("scontrol", "delete", f"ReservationName={fence_name(node)}")
        except (RefusedError, NoAnswerError) as error:
            if node in read_reservations(slurm).fences:
                with contextlib.suppress(RefusedError, NoAnswerError):  # The next round shows whether it worked.
                    slurm.call("scancel", f"--reservation={fence_name(node)}", f"--name={JOB_NAME}")
                failure = error
                time.sleep(0.3)
                continue
        return
    raise MedicError(f"cannot lift the fence {fence_name(node)}: {failure}")


def _reserve(slurm: Slurm, node: str, users: List[str], reservations: Reservations) -> None:
    terms = [f"ReservationName={fence_name(node)}", f"Users={','.join(sorted(set(users)))}"]
    if node in reservations.fences:
        slurm.call("scontrol", "update", *terms)
        strengthen_fence(slurm, node, reservations)
        return
    span = ["StartTime=now", "EndTime=2099-01-01T00:00:00"]  # Duration=infinite would mean a year.
    flags = f"Flags={'MAINT' if reservations.needs_maint(node) else 'OVERLAP'},IGNORE_JOBS"
    try:
        slurm.call("scontrol", "create", "reservation", *terms, *span, f"Nodes={node}", flags)
    except (RefusedError, NoAnswerError) as error:  # What Slurm shows counts for more than what the command said.
        give_up = time.monotonic() + (LATE_ANSWER_WAIT if isinstance(error, NoAnswerError) else 0)
        while node not in read_reservations(slurm).fences:
            if time.monotonic() >= give_up:
                raise
            time.sleep(1)
