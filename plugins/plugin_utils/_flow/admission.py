"""The step that begins a wave: the controller admits hosts within its limits, and fences their nodes."""

from __future__ import annotations

import time

from ...module_utils._controller.statuses import Status
from ...module_utils._controller.types import FenceAnswer, FenceArgs, FenceResult
from ...module_utils._holds import Hold, HoldCode
from ...module_utils._hostlist import compress
from .._model.holds import CONTROLLER_FAILED, hold_in
from .._model.plan import HostPlan, Stage
from .._model.run import Mode, Run
from .lock_owner import dead_run, is_dead, own_identity
from .remote import CallError, Controller
from .requests import canary, fence_target

_LOCK_POLL = 5  # After this many seconds we look again whether the lock's owner still lives.
_WAITS = Hold(HoldCode.WAITS_FOR_FIRST, "another node with the same cause must be proven first", "Run again.", 60)


def admit(run: Run, controller: Controller) -> None:
    """Offer every waiting host, and make `run.wave` of those that this run must now see through."""
    _hold_behind_failures(run)
    offered = [] if run.errors else run.waiting
    if not offered:
        return
    try:
        result = _fence(run, controller, offered)
    except CallError as error:
        left = _take_back_fences(run, controller, offered)
        warning = f" These may be behind a fence until the next run: {compress(left)}." if left else ""
        run.errors.append(f"The controller {run.controller} failed during fencing: {error}{warning}")
        return
    if result["error"]:
        run.notes.append(f"Slurm did not answer every request during fencing: {result['error']}")
    answers = {answer["name"]: answer for answer in result["targets"]}
    for plan in offered:
        _take_answer(plan, answers[plan.name])
    run.wave = [plan for plan in offered if plan.admitted or plan.fenced]


def hold_the_rest(run: Run) -> None:
    """Say why each host that still waits after the last wave was left."""
    _hold_behind_failures(run)
    for plan in run.waiting:
        plan.hold, plan.stage = plan.hold or (CONTROLLER_FAILED if run.errors else _WAITS), Stage.UNTOUCHED


def _fence(run: Run, controller: Controller, offered: list[HostPlan]) -> FenceResult:
    """Call node_fence until it gets the lock, its owner is seen to be dead, or medic_lock_wait is over."""
    settings = run.snapshot.settings
    proven = [plan for plan in run.plans if plan.succeeded or run.check_mode]
    request: FenceArgs = {
        "targets": [fence_target(plan, run) for plan in offered],
        "proven_causes": sorted({cause for plan in proven for cause in plan.causes if cause not in plan.failed_extras}),
        "by_request": run.mode is Mode.RESUME,
        "holder": own_identity(),
        "take_over": dead_run(run.snapshot.cluster.memory.lease),
        "canary": canary(settings),
        "max_nodes": settings.max_nodes,
        "lock_wait": min(_LOCK_POLL, settings.lock_wait),
    }
    give_up = time.monotonic() + settings.lock_wait
    while True:
        result = controller.fence(request)
        # No owner is named while the other run is inside one long step, such as its proof.
        owner, is_locked = result["locked_by"], result["targets"][0].get("code") == HoldCode.LOCKED
        if owner and is_dead(owner["holder"]) and request["take_over"] != owner["run_id"]:
            request["take_over"] = owner["run_id"]
        elif not is_locked or run.check_mode or time.monotonic() >= give_up:
            return result


def _take_back_fences(run: Run, controller: Controller, offered: list[HostPlan]) -> list[str]:
    """Lift what a request whose answer was lost has raised. Return the nodes that may still be fenced.

    A killed run's fence stays, since its record may be all that tells of an unproven edit.
    """
    nodes = [plan for plan in offered if plan.host.node and not run.check_mode]
    inherited = [plan.name for plan in nodes if plan.left_behind]
    names = [plan.name for plan in nodes if not plan.left_behind]
    try:
        answers = controller.release({"nodes": [{"name": name, "proven": False} for name in names]})["nodes"]
    except CallError:
        return [*inherited, *names]
    kept = [answer["name"] for answer in answers if not answer["lifted"] and answer["code"] != HoldCode.FENCE_LOST]
    return [*inherited, *kept]


def _take_answer(plan: HostPlan, answer: FenceAnswer) -> None:
    stages = {Status.ADMITTED: Stage.ADMITTED, Status.DEFERRED: Stage.WAITING, Status.HELD: Stage.UNTOUCHED}
    plan.stage, plan.fenced, plan.first_of = stages[Status(answer["status"])], answer["fenced"], answer["first_of"]
    if plan.stage is Stage.UNTOUCHED:
        plan.hold = plan.hold or hold_in(answer)
    if plan.admitted and plan.fenced:
        plan.times["fenced"] = time.time()


def _hold_behind_failures(run: Run) -> None:
    """Hold the hosts whose cause failed on the first to go. An extra repair is dropped, and its node goes on."""
    failed_extras = {cause: plan.name for plan in run.plans for cause in plan.failed_extras}
    for plan in run.waiting:
        for finding in [] if plan.hold else list(plan.to_fix):
            cause, is_extra = finding.cause.id, plan.is_extra(finding)
            first = run.stopped_causes.get(cause) or (failed_extras.get(cause) if is_extra else None)
            why = f"{first} went first for {cause} and did not pass"
            if first and is_extra:
                finding.obstacle = why
                plan.to_fix.remove(finding)
            elif first:
                plan.hold = Hold(HoldCode.CAUSE_STOPPED, why, f"See why {first} did not.")
        if plan.hold and not (plan.host.node and plan.host.node.fenced):
            plan.stage = Stage.UNTOUCHED
