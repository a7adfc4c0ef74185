"""Decides, under the lock and on a fresh reading, which targets may be changed now, and fences them."""

import time
from typing import TYPE_CHECKING, Dict, List, NamedTuple, Optional, Set, Tuple

from .._errors import MedicError
from .._holds import Hold, HoldCode, controller_hold
from .._slurm.client import Job, RefusedError, Slurm
from .._slurm.node import Node, Stamp
from . import limits
from .chances import note_retries, read_chances
from .eligibility import changed_hold, hands_off, jobs_ended
from .fence import fence_record, raise_fence, read_reservations
from .planner import Planner
from .proof_job import Canary
from .reboot_progress import keeps_fence
from .state import Attempt, Fence
from .statuses import Status
from .store import Store

if TYPE_CHECKING:
    from .types import CheckArgs, Expected, FenceAnswer, StampData


class Target(NamedTuple):
    """A node or host that a run wants to change."""

    name: str
    is_node: bool = True  # else a host without slurmd, which counts against the limits but has no fence
    expect: Optional["Expected"] = None  # the node as the diagnosis saw it
    causes: Optional[List[str]] = None
    users: Optional[List[str]] = None  # who must be able to run proof jobs
    proof_optional: bool = False
    presumed: Optional["StampData"] = None  # its slurmd is dead; the drain that it gets if it then fails its proof
    undo: bool = False  # only take over a leftover fence, so that it can be released
    retry: bool = False  # no cause is known to be gone, which a node is allowed once in 7 days
    checks: Optional[List["CheckArgs"]] = None  # the jobs that prove its edits, kept in case the run is killed


class Terms(NamedTuple):
    """What holds for all the targets of a request."""

    canary: Canary
    max_nodes: int
    proven_causes: List[str]
    by_request: bool = False  # a person asked, so past failures and maintenance do not hold it back


class Decision(NamedTuple):
    """What is to become of one target."""

    status: Status
    fenced: bool = False
    hold: Optional[Hold] = None
    first_of: Tuple[str, ...] = ()

    def answer(self, name: str) -> "FenceAnswer":
        status, first_of = self.status.value, list(self.first_of)
        answer: FenceAnswer = {"name": name, "status": status, "fenced": self.fenced, "first_of": first_of}
        return {**answer, **self.hold.to_dict()} if self.hold else answer


class Admission:
    """One request to change some targets: `decide` only reads, and `carry_out` records and fences."""

    def __init__(self, slurm: Slurm, store: Store, terms: Terms, targets: List[Target]) -> None:
        self.decisions: Dict[str, Decision] = {}
        self.error: Optional[str] = None
        self._slurm, self._store, self._terms = slurm, store, terms
        self._targets = {target.name: target for target in targets}
        self._reservations = read_reservations(slurm)
        self._nodes = slurm.nodes(target.name for target in targets if target.is_node)
        self._jobs: Dict[str, List[Job]] = slurm.jobs_on(self._nodes)
        self._planner = Planner(slurm, terms.canary)
        self._state = store.read()
        self._state.forget_lifted_fences(self._reservations.fences, time.time())
        self._chances = read_chances(store)
        self._going_first: Set[str] = set()

    def decide(self) -> None:
        holds = {name: self._hold(target) for name, target in self._targets.items()}
        obstacles = {name: self._obstacle(name) for name, hold in holds.items() if not hold}
        # The first of a cause should be a node that can be proven, and that no user is on.
        order = sorted(holds, key=lambda name: (bool(obstacles.get(name)), bool(self._jobs.get(name))))
        for target in sorted((self._targets[name] for name in order), key=self._is_urgent, reverse=True):
            name = target.name
            hold = holds[name] or (None if self._needs_no_proof(target) else obstacles[name])
            self.decisions[name] = self._held(name, hold) if hold or target.undo else self._admit(target)

    def carry_out(self) -> None:
        """Record every fence before raising it, so that none lacks the node's original reason."""
        admitted = [self._targets[name] for name, item in self.decisions.items() if item.status is Status.ADMITTED]
        records = {name: self._record(name) for name, decision in self.decisions.items() if decision.fenced}
        if self._terms.by_request:
            self._keep_replaced_reasons(records)
        attempts = {target.name: self._attempt(target) for target in admitted}
        if attempts:
            self._store.audit_each("admit", map(self._audited, admitted))
        if any(target.retry for target in admitted):
            note_retries(self._store, (target.name for target in admitted if target.retry))
        with self._store.update() as state:
            state.forget_lifted_fences(self._reservations.fences, time.time())
            state.fences.update(records)
            state.attempts.extend(attempts.values())
            for host in (target for target in admitted if not target.is_node):
                checks = host.checks or []
                state.note_unproven(host.name, self._store.run_id, host.causes or [], checks, int(time.time()))
        for target in admitted:
            self._fence(target)
        refused = [name for name in attempts if self.decisions[name].status is not Status.ADMITTED]
        if refused:
            with self._store.if_possible(), self._store.update() as state:
                for name in refused:
                    state.attempts.remove(attempts[name])
                    if not self.decisions[name].fenced:
                        state.fences.pop(name, None)
                    elif not self._is_fenced(name):
                        state.fences[name] = Fence(self._store.run_id, int(time.time()), None, None, [], awaited=True)

    def _keep_replaced_reasons(self, records: Dict[str, Fence]) -> None:
        """A resume ends a node's history, so a failed one must give back what Slurm had written over, too."""
        from .history import whole_reasons  # It brings in the log scanner, which `remediate` need not compile here.

        for name, reason in whole_reasons(self._slurm, [self._nodes[name] for name in records]).items():
            origin = records[name].origin
            if origin and origin.reason == self._nodes[name].reason:
                records[name] = records[name]._replace(origin=origin._replace(reason=reason))

    def _hold(self, target: Target) -> Optional[Hold]:
        """Return what keeps a target from being changed, apart from the budget and its proof."""
        node = self._nodes.get(target.name)
        if target.is_node and not node:
            return Hold(HoldCode.UNKNOWN_NODE, "Slurm has no such node", "Check the name.")
        hold = limits.pause_hold(self._state) or (
            self._moved(target, node) or self._hands_off(node) if node else self._overtaken(target)
        )
        if hold or target.undo or self._terms.by_request:
            return hold
        causes, now = target.causes or [], time.time()
        return (
            limits.rollback_hold(self._state, target.name, causes)
            or (self._chances.retry_hold(target.name, self._state, now) if target.retry else None)
            or (None if self._is_urgent(target) else limits.stopped_hold(self._state, causes, now))
            or limits.flapping_hold(self._state, target.name, causes, bool(node and node.is_out), now)
        )

    def _moved(self, target: Target, node: Node) -> Optional[Hold]:
        seen = target.expect
        if seen is None:
            return None
        stamp = Stamp(**seen["stamp"]) if seen["stamp"] else None
        if node.stamp != stamp or self._is_fenced(node.name) != seen["fenced"]:
            return changed_hold(node)
        return None if target.undo else jobs_ended(node, self._jobs[node.name], seen.get("cpus_free"), seen.get("jobs"))

    def _overtaken(self, host: Target) -> Optional[Hold]:
        """Return a hold if the unproven edit that the diagnosis saw on a host without slurmd has been dealt with."""
        if host.expect and host.expect["fenced"] != (host.name in self._state.unproven):
            return Hold(HoldCode.CHANGED, "another run has been at work on it since the diagnosis", "Run again.", 0)
        return None

    def _hands_off(self, node: Node) -> Optional[Hold]:
        if self._terms.by_request:
            return hands_off(node, {}, maintenance_ok=True)
        return hands_off(node, self._reservations.reserved, maintenance_ok=self._is_fenced(node.name))

    def _obstacle(self, name: str) -> Optional[Hold]:
        if name not in self._nodes or self._targets[name].undo:
            return None
        return self._planner.obstacle(self._nodes[name], self._jobs[name], self._reservations)

    def _needs_no_proof(self, target: Target) -> bool:
        is_optional = bool(target.proof_optional or target.presumed) and self._was_in_service(target.name)
        return is_optional or self._is_urgent(target)

    def _is_urgent(self, target: Target) -> bool:
        """Whether users' jobs will be killed unless its dead slurmd is started now."""
        return bool(target.presumed and self._jobs.get(target.name))

    def _was_in_service(self, name: str) -> bool:
        return name in self._nodes and self._state.origin_of(self._nodes[name]) is None

    def _is_fenced(self, name: str) -> bool:
        return name in self._nodes and name in self._reservations.fences

    def _held(self, name: str, hold: Optional[Hold]) -> Decision:
        """Hold a target, and take over a dead run's fence. One with no record has lost its reason, so it stays."""
        takes_over = self._is_fenced(name) and name in self._state.fences and not self._state.pause
        if takes_over and keeps_fence(self._chances.reboots.get(name), self._nodes[name], self._state, time.time()):
            return Decision(Status.HELD, hold=hold)
        return Decision(Status.HELD, takes_over, hold)

    def _admit(self, target: Target) -> Decision:
        hold = limits.budget_hold(self._state, target.name, self._terms.max_nodes, time.time())
        if hold:
            return self._held(target.name, hold)
        untried = set() if self._is_urgent(target) else set(target.causes or []) - set(self._terms.proven_causes)
        # A leftover fence was admitted once already, and its node is closed to users until it is dealt with.
        if untried & self._going_first and not self._is_fenced(target.name):
            return Decision(Status.DEFERRED)
        first_of = tuple(sorted(untried - self._going_first))
        self._going_first |= untried
        self._state.attempts.append(self._attempt(target))
        return Decision(Status.ADMITTED, target.name in self._nodes, None, first_of)

    def _attempt(self, target: Target) -> Attempt:
        return Attempt(target.name, int(time.time()), self._store.run_id, "change", target.causes or [])

    def _audited(self, target: Target) -> Dict[str, object]:
        node = self._nodes.get(target.name)
        return {"target": target.name, "causes": target.causes or [], "reason": node and node.reason}

    def _record(self, name: str) -> Fence:
        target = self._targets[name]
        record = fence_record(self._state, self._nodes[name], self._store.run_id, self._is_fenced(name))
        if self.decisions[name].status is not Status.ADMITTED:
            return record
        return record._replace(
            causes=target.causes or [],
            presumed=Stamp(**target.presumed) if target.presumed else record.presumed,
            verdict=None,
            checks=record.checks if target.checks is None else target.checks,
            by_request=record.by_request or self._terms.by_request,
        )

    def _fence(self, target: Target) -> None:
        name = target.name
        if self.error:
            self.decisions[name] = Decision(Status.HELD, self._is_fenced(name), controller_hold(MedicError(self.error)))
        elif name in self._nodes:
            try:
                raise_fence(self._slurm, name, [self._terms.canary.user, *(target.users or [])], self._reservations)
            except RefusedError as error:
                hold = Hold(HoldCode.FENCE_REFUSED, f"it cannot be fenced: {error}", "See slurmctld's log.")
                self.decisions[name] = Decision(Status.HELD, self._is_fenced(name), hold)
            except MedicError as error:  # The fence may yet appear, so the caller must release it.
                self.error = str(error)
                self.decisions[name] = Decision(Status.HELD, True, controller_hold(error))
