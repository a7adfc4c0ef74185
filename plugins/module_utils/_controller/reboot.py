"""Asks Slurm to reboot drained nodes, under the lock and on a fresh reading.

The request names no next state and no reason, so Slurm keeps the node's DRAIN flag and its reason through the reboot.
Older versions drop that flag when a reboot outlasts ResumeTimeout, and ReturnToService=2 then opens the node as soon as
it registers. With that setting the node is therefore fenced too, until the run that proves it.
"""

import time
from typing import TYPE_CHECKING, Dict, List, NamedTuple, Optional

from .._errors import MedicError
from .._holds import Hold, HoldCode, controller_hold
from .._slurm.client import RefusedError, Slurm
from .._slurm.node import Node, Stamp
from . import lease, limits
from .chances import Reboot, read_chances, update_chances
from .eligibility import changed_hold, hands_off
from .fence import fence_record, lift_fence, raise_fence, read_reservations
from .reboot_progress import Progress, first_hold, progress_of
from .state import Attempt
from .store import BusyError, Store

if TYPE_CHECKING:
    from .types import RebootAnswer, RebootArgs, RebootResult, StampData

NO_PROGRAM = Hold(
    HoldCode.REBOOT_REFUSED, "Slurm has no RebootProgram", "Set RebootProgram in slurm.conf, or reboot it by hand."
)


class Target(NamedTuple):
    name: str
    boot_id: str = ""
    expect: Optional["StampData"] = None  # This is its drain, as the diagnosis saw it.
    causes: Optional[List[str]] = None


def jobs_hold(job_ids: List[str]) -> Optional[Hold]:
    """Return a hold if any job is on the node. Slurm reboots no node on which one is still completing, either."""
    if not job_ids:
        return None
    why = f"it is to be rebooted once job {', '.join(job_ids[:5])} has left it"
    return Hold(HoldCode.REBOOT_WAITS, why, "A later run will take it.", 0)


def reboot_nodes(slurm: Slurm, params: "RebootArgs", check_mode: bool) -> "RebootResult":
    """Reboot each target that may be rebooted now, and return the module's result."""
    store, targets = Store(params["state_dir"], params["run_id"]), [Target(**item) for item in params["targets"]]
    try:
        if check_mode:
            holds = _Reboots(slurm, store, targets, params["max_nodes"], check_mode).take_all()
        else:
            with lease.leased(store, params["lock_wait"], params["take_over"]):
                try:
                    holds = _Reboots(slurm, store, targets, params["max_nodes"], check_mode).take_all()
                finally:
                    lease.give_back(store)
    except BusyError as busy:
        holds = {item.name: Hold(HoldCode.LOCKED, str(busy), "Run again when it has ended.", 60) for item in targets}
    answers: List[RebootAnswer] = [
        {"name": name, "hold": hold.to_dict() if hold else None} for name, hold in holds.items()
    ]
    diff = "".join(f"+reboot of {name}\n" for name, hold in holds.items() if not hold)
    return {"changed": bool(diff), "targets": answers, "diff": {"prepared": diff}}


class _Reboots:
    """One request, with what it has read of the cluster."""

    def __init__(self, slurm: Slurm, store: Store, targets: List[Target], max_nodes: int, check_mode: bool) -> None:
        self._slurm, self._store, self._targets = slurm, store, targets
        self._max_nodes, self._check_mode = max_nodes, check_mode
        self._chances, self._state = read_chances(store), store.read()
        self._reservations = read_reservations(slurm)
        self._state.forget_lifted_fences(self._reservations.fences, time.time())
        config = slurm.config()
        self._has_program = config.get("RebootProgram", "(null)") != "(null)"
        self._needs_fence = config.get("ReturnToService") == "2"
        self._nodes = slurm.nodes({*(target.name for target in targets), *self._chances.reboots})
        self._jobs = slurm.jobs_on(target.name for target in targets if target.name in self._nodes)

    def take_all(self) -> Dict[str, Optional[Hold]]:
        """Return, for each target, what held it, or None if its reboot was asked for."""
        holds: Dict[str, Optional[Hold]] = {}
        failure = None
        for target in self._targets:
            try:
                holds[target.name] = failure or self._hold(target) or self._take(target)
            except MedicError as error:
                failure = controller_hold(error)
                warning = "; it may be behind a fence until the next run" if self._needs_fence else ""
                holds[target.name] = failure._replace(why=failure.why + warning)
        return holds

    def _hold(self, target: Target) -> Optional[Hold]:
        node, now = self._nodes.get(target.name), time.time()
        if not node:
            return Hold(HoldCode.UNKNOWN_NODE, "Slurm has no such node", "Check the name.")
        past = self._chances.reboots.get(node.name)
        if past and progress_of(past, node, self._state.origin_of(node), now) is Progress.UNSENT:
            del self._chances.reboots[node.name]
        return (
            limits.pause_hold(self._state)
            or hands_off(node, self._reservations.reserved)
            or self._unfit(target, node)
            or self._chances.reboot_hold(node.name, now)
            or jobs_hold([job.id for job in self._jobs[node.name]])
            or first_hold(self._chances.reboots, self._nodes, self._state, now)
            or limits.budget_hold(self._state, node.name, self._max_nodes, now)
        )

    def _unfit(self, target: Target, node: Node) -> Optional[Hold]:
        if target.expect and node.stamp != Stamp(**target.expect):
            return changed_hold(node)
        if "drain" not in node.flags or not node.reason or node.name in self._reservations.fences:
            why = "only a node that is drained with a reason, and not yet fenced, is rebooted"
            return Hold(HoldCode.REBOOT_REFUSED, why, "Drain it first.")
        return None if self._has_program else NO_PROGRAM

    def _take(self, target: Target) -> Optional[Hold]:
        node, now, run_id = self._nodes[target.name], int(time.time()), self._store.run_id
        drain = self._state.origin_of(node) or Stamp()
        record = Reboot(now, run_id, drain.reason or "", drain.time, target.boot_id, accepted=False)
        attempt = Attempt(node.name, now, run_id, "change", target.causes or [])
        hold = None if self._check_mode else self._send(node, record, attempt)
        if not hold:
            self._state.attempts.append(attempt)
            self._chances.reboots[node.name] = record
            self._nodes[node.name] = node._replace(flags=[*node.flags, "reboot_requested"])
        return hold

    def _send(self, node: Node, record: Reboot, attempt: Attempt) -> Optional[Hold]:
        """Record the reboot before asking for it, so that a run which is killed in between cannot lose track of it."""
        self._store.audit("reboot", node=node.name, reason=node.reason, causes=attempt.causes)
        with update_chances(self._store) as chances:
            chances.reboots[node.name] = record
        with self._store.update() as state:
            state.attempts.append(attempt)
            if self._needs_fence:
                state.fences[node.name] = fence_record(self._state, node, record.run_id, exists=False)
        hold = self._ask(node)
        if hold and self._needs_fence:
            lift_fence(self._slurm, node.name)
        with self._store.if_possible(), update_chances(self._store) as chances, self._store.update() as state:
            if hold:
                del chances.reboots[node.name]
                state.attempts.remove(attempt)
                state.fences.pop(node.name, None)
            else:
                chances.reboots[node.name] = record._replace(accepted=True)
        return hold

    def _ask(self, node: Node) -> Optional[Hold]:
        """Fence the node if need be and ask for its reboot, or return why that was not done."""
        try:
            if self._needs_fence:
                raise_fence(self._slurm, node.name, ["root"], self._reservations)
            # Slurm has no compare-and-swap, so the reading that counts is the one straight before the write.
            latest = self._slurm.node(node.name)
            if latest.stamp != node.stamp or hands_off(latest, {}, maintenance_ok=True):
                return changed_hold(latest)
            self._slurm.call("scontrol", "reboot", node.name)
        except RefusedError as error:
            return Hold(HoldCode.REBOOT_REFUSED, f"Slurm refused to reboot it: {error}", "See slurmctld's log.")
        return None
