"""Resumes fenced nodes and runs their proofs side by side, with two readings of Slurm a round."""

import contextlib
import re
import time
from typing import Dict, List, Optional, Set

from .._errors import MedicError
from .._holds import Hold, HoldCode
from .._slurm.client import NoAnswerError, RefusedError, Slurm
from .._slurm.node import Node
from .chances import use_retries
from .eligibility import changed_hold, hands_off, jobs_ended
from .fence import LATE_ANSWER_WAIT, read_reservations, strengthen_fence
from .limits import pause_hold
from .planner import Planner
from .proof import Proof
from .proof_job import JOB_NAME
from .release import unanswered_hold
from .reservations import Reservations
from .state import Attempt, State
from .statuses import Verdict
from .store import Store

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
_NO_NODE = Hold(HoldCode.UNKNOWN_NODE, "Slurm no longer has this node", "Check the name.")


def prove(slurm: Slurm, store: Store, planner: Planner, proofs: List[Proof]) -> None:
    """Give every proof a verdict. Fences stay up."""
    try:
        closed = _check_nodes(slurm, store, planner, [proof for proof in proofs if proof.request.is_node])
        if closed:
            _resume(slurm, store, closed)
        _run(slurm, proofs)
    finally:
        with store.if_possible():
            _record(store, proofs)
    unfinished = [proof.job_id for proof in proofs if proof.job_id]
    if unfinished:
        with contextlib.suppress(MedicError):  # The release cancels them too.
            slurm.call("scancel", "--quiet", *unfinished)


def _check_nodes(slurm: Slurm, store: Store, planner: Planner, proofs: List[Proof]) -> List[Proof]:
    """End the proofs that may not go on, and return those of the others whose node is out."""
    if not proofs:
        return []
    state, reservations = store.read(), read_reservations(slurm)
    nodes = slurm.nodes(proof.name for proof in proofs)
    jobs = slurm.jobs_on(nodes)
    for proof in proofs:
        proof.users_jobs = jobs.get(proof.name, [])
        hold = _lost_fence(proof.name, state, reservations, store.run_id) or pause_hold(state)
        hold = hold or _node_hold(proof, nodes.get(proof.name), state, reservations)
        hold = hold or planner.obstacle(nodes[proof.name], proof.users_jobs, reservations, ask_slurm=False)
        if hold:
            proof.give_up(hold)
        else:
            strengthen_fence(slurm, proof.name, reservations)
    return [proof for proof in proofs if not proof.verdict and nodes[proof.name].is_out]


def _lost_fence(name: str, state: State, reservations: Reservations, run_id: str) -> Optional[Hold]:
    if name not in reservations.fences:
        return Hold(HoldCode.FENCE_LOST, "its fence is gone", "Run again.", 0)
    if name not in state.fences or state.fences[name].run_id != run_id:
        return Hold(HoldCode.FENCE_LOST, "another run has taken over its fence", "See that run's report.", 0)
    return None


def _node_hold(proof: Proof, node: Optional[Node], state: State, reservations: Reservations) -> Optional[Hold]:
    if node is None:
        return _NO_NODE
    fence = state.fences[node.name]
    return (
        hands_off(node, {} if fence.by_request else reservations.reserved, maintenance_ok=True)
        or jobs_ended(node, proof.users_jobs, proof.request.cpus_free, proof.request.job_ids)
        or (changed_hold(node) if node.is_out and node.stamp != fence.seen else None)
    )


def _resume(slurm: Slurm, store: Store, proofs: List[Proof]) -> None:
    """Resume the nodes in one call. Until Slurm has answered, their records say that it may still do so."""
    now = int(time.time())
    with store.update() as state:
        before = {proof.name: state.fences[proof.name] for proof in proofs}
        for name, fence in before.items():
            state.fences[name] = fence._replace(unanswered=now)
            state.attempts.append(Attempt(name, now, store.run_id, "resume", fence.causes))
    unanswered = {name: fence.unanswered for name, fence in before.items()}
    try:
        lines = ({"node": name, "reason": fence.seen and fence.seen.reason} for name, fence in before.items())
        store.audit_each("resume", lines)
        # Slurm has no compare-and-swap, so the reading that counts is the one straight before the write.
        nodes = slurm.nodes(before)
        for proof in proofs:
            node = nodes.get(proof.name)
            if node is None or node.stamp != before[proof.name].seen:
                proof.give_up(changed_hold(node) if node else _NO_NODE)
        ready = {proof.name: proof for proof in proofs if not proof.verdict}
        unanswered.update(dict.fromkeys(ready, now))
        waiting = _send_resume(slurm, ready, nodes) if ready else set()
        unanswered.update(dict.fromkeys(ready.keys() - waiting))
    finally:
        with store.if_possible(), store.update() as state:
            state.fences.update({name: before[name]._replace(unanswered=sent) for name, sent in unanswered.items()})


def _send_resume(slurm: Slurm, proofs: Dict[str, Proof], nodes: Dict[str, Node]) -> Set[str]:
    """Return the nodes that Slurm may still resume later."""

    def unmoved() -> Set[str]:
        return {name for name, node in slurm.nodes(proofs).items() if node.stamp == nodes[name].stamp}

    try:
        slurm.resume(proofs)
    except (RefusedError, NoAnswerError) as error:
        # Only slurmctld's own words are a refusal. After any other error, the request may still reach it.
        if re.search("Invalid (?:node|user)|permission denied", str(error)):
            hold = Hold(HoldCode.PROOF_REFUSED, f"Slurm refused to resume it: {error}", "See slurmctld's log.")
            for name in unmoved():
                proofs[name].give_up(hold)
            return set()
        waiting, give_up = unmoved(), time.monotonic() + LATE_ANSWER_WAIT
        while waiting and time.monotonic() < give_up:
            time.sleep(1)
            waiting = unmoved()
        for name in waiting:
            proofs[name].give_up(unanswered_hold(int(time.time())))
        return waiting
    return set()


def _run(slurm: Slurm, proofs: List[Proof]) -> None:
    pause = _FIRST_PAUSE
    undecided = [proof for proof in proofs if not proof.verdict]
    while undecided:
        ids = {proof.job_id for proof in undecided if proof.job_id}
        listed = slurm.jobs("--states=all", f"--name={JOB_NAME}") if ids else []
        jobs = {job.id: job for job in listed if job.id in ids}
        nodes = slurm.nodes(proof.name for proof in undecided if proof.request.is_node)
        # A job that has just ended counts too, since the next may start only at the scheduler's next round.
        others_run = any(job.state != "PENDING" for job in jobs.values())
        for proof in undecided:
            if proof.request.is_node and proof.name not in nodes:
                proof.give_up(_NO_NODE)
            else:
                node = nodes[proof.name] if proof.request.is_node else None
                proof.advance(node, jobs.get(proof.job_id or ""), others_run)
        undecided = [proof for proof in undecided if not proof.verdict]
        time.sleep(pause if undecided else 0)
        pause = min(pause * 1.1, _LONGEST_PAUSE)


def _record(store: Store, proofs: List[Proof]) -> None:
    """Store the verdicts. A node that stays out because no job ran has not flapped, so that attempt is forgotten."""
    with store.update() as state:
        for proof in proofs:
            fence = state.fences.get(proof.name)
            if fence and fence.run_id == store.run_id:
                state.fences[proof.name] = fence._replace(verdict=proof.verdict.value if proof.verdict else None)
                if fence.origin and proof.verdict in (Verdict.UNTESTED, None) and not proof.has_run:
                    state.discount(proof.name, store.run_id)
    use_retries(store, (proof.name for proof in proofs if proof.has_run or proof.verdict is Verdict.OUT))
    lines = ({"target": item.name, "verdict": item.verdict, "why": item.why, "jobs": item.jobs} for item in proofs)
    store.audit_each("proof", lines)
