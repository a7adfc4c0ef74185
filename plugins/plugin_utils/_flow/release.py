"""The step that ends a wave: lift the fences, and stop the causes whose first proof failed."""

from __future__ import annotations

import time
from collections.abc import Mapping

from ...module_utils._controller.statuses import Verdict
from ...module_utils._controller.types import ReleaseAnswer, ReleaseArgs
from ...module_utils._slurm.node import Node
from .._model.holds import CONTROLLER_FAILED
from .._model.plan import HostPlan, Stage
from .._model.run import Run
from .host_steps import Failure, FollowedUp, Restored
from .remote import CallError, Controller
from .undoing import has_failed

_NOT_RUN = FollowedUp(not_checked="Ansible could not start the task", undone=Failure("it could not be reached"))


def take_in_follow_ups(run: Run, answers: Mapping[str, FollowedUp | None]) -> None:
    """Record the health checks, and the edits that were undone."""
    for plan in run.wave:
        if plan.host.name not in answers:
            continue
        answer, was_checked = answers[plan.host.name] or _NOT_RUN, plan.verdict is Verdict.PASSED
        if answer.unhealthy:
            plan.verdict, plan.why, plan.failed_health_check = Verdict.FAILED, answer.unhealthy, True
        elif was_checked and answer.not_checked:
            plan.verdict, plan.why = Verdict.INTERRUPTED, f"its health check could not be run: {answer.not_checked}"
            continue
        if answer.undone:
            _record_undoing(plan, answer.undone, run)


def release(run: Run, controller: Controller) -> None:
    for plan in run.wave:
        if plan.admitted:
            plan.stage = Stage.FINISHED
        if plan.admitted and not plan.verdict:
            plan.verdict, plan.why = Verdict.INTERRUPTED, "the controller failed"
    if run.wave and not run.check_mode:
        _lift_fences(run, controller)
    run.wave = []


def _lift_fences(run: Run, controller: Controller) -> None:
    fenced = [plan for plan in run.wave if plan.fenced]
    firsts = [(cause, plan) for plan in run.wave if has_failed(plan, run) for cause in plan.first_of]
    request: ReleaseArgs = {
        "nodes": [{"name": plan.name, "proven": plan.verdict is Verdict.PASSED} for plan in fenced],
        "failed_causes": {cause: plan.name for cause, plan in firsts if not _may_be_its_own_fault(plan)},
        "doubted_causes": {cause: plan.name for cause, plan in firsts if _may_be_its_own_fault(plan)},
        "interrupted": [plan.name for plan in fenced if plan.verdict is Verdict.INTERRUPTED],
        "hosts": [plan.name for plan in run.wave if not plan.host.node],
    }
    try:
        result = controller.release(request)
    except CallError as error:
        run.errors.append(f"The controller {run.controller} failed during the release: {error}")
        code, _why, next_step, retry_after = CONTROLLER_FAILED
        for plan in fenced:
            plan.end = {
                "name": plan.name,
                "lifted": False,
                "code": code.value,
                "why": "the controller failed",
                "next_step": next_step,
                "retry_after": retry_after,
            }
        return
    run.stopped_causes.update({cause: plan.name for cause, plan in firsts if cause in result["stopped_causes"]})
    if result["unrecorded"]:
        run.errors.append(result["unrecorded"])
    answers = {answer["name"]: answer for answer in result["nodes"]}
    for plan in fenced:
        _record_release(plan, answers[plan.name])


def _may_be_its_own_fault(plan: HostPlan) -> bool:
    """Return whether a node that was out was stopped by the site's own checks, as for a bad GPU.

    That says nothing against the repair, so a second node is tried. A node that worked before gets no such doubt.
    """
    return bool(plan.host.drain) and (plan.verdict is Verdict.OUT or plan.failed_health_check)


def _record_release(plan: HostPlan, answer: ReleaseAnswer) -> None:
    plan.end = answer
    if answer["lifted"]:
        plan.times["released"] = time.time()
    node = Node.from_dict(answer["node"]) if "node" in answer else None
    if node and node.is_out and plan.verdict is Verdict.PASSED:
        plan.verdict, plan.why = Verdict.OUT, f"it went out of service during the proof: {node.reason}"


def _record_undoing(plan: HostPlan, undone: Restored | Failure, run: Run) -> None:
    if isinstance(undone, Failure):
        plan.not_undone = undone.why
    else:
        plan.undone = [file["path"] for file in undone.files if file["status"] == "restored"]
        plan.not_undone = "; ".join(f"{file['path']}: {file['why']}" for file in undone.files if "why" in file)
    if plan.undone:
        plan.times["undone"] = time.time()
    if plan.not_undone and not plan.repaired and not has_failed(plan, run):
        run.notes.append(f"An unproven edit may be left on {plan.host.name}: {plan.not_undone}")
    elif plan.not_undone:
        run.errors.append(f"An edit on {plan.host.name} failed its proof and could not be undone: {plan.not_undone}")
