"""The middle of a wave: take in the repairs, run the proof jobs, and say what each host does after them."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Mapping

from ...module_utils._controller.statuses import Verdict
from ...module_utils._controller.types import ProofAnswer, ProofArgs
from ...module_utils._slurm.node import Node
from .._model.findings import Repair
from .._model.holds import hold_in
from .._model.plan import HostPlan
from .._model.run import Run
from .host_steps import FollowUp, HealthCheck
from .remote import CallError, Controller, ModuleResult, failure_of
from .requests import canary, proof_target, restore_request
from .undoing import doubt_about, may_be_someone_elses

Registered = Callable[[str, str], ModuleResult]  # It gives what a host's fix role registered, by their names.
_HEALTH_CHECK_SECONDS = 60  # Slurm's own limit, unless HealthCheckTimeout sets another.


def take_in_repairs(run: Run, registered: Registered) -> None:
    """Record what the fix roles did. Each loops over its repairs in one task, so the results come in their order."""
    for plan in run.wave:
        for role, repairs in plan.repairs_by_role.items() if plan.admitted else ():
            whole = registered(plan.host.name, role)
            # A variable outlives its run, but each item says whose it is.
            results = [result for result in whole.get("results", []) if result["item"]["run_id"] == run.id]
            missing = {"failed": True, "msg": whole.get("msg") if whole.get("failed") else None}
            for index, repair in enumerate(repairs):
                _record_repair(plan, repair, results[index] if index < len(results) else missing)


def prove(run: Run, controller: Controller) -> None:
    """Give each admitted host a verdict."""
    ready = [plan for plan in run.wave if plan.admitted and not plan.verdict]
    if not ready:
        return
    settings = run.snapshot.settings
    request: ProofArgs = {
        "targets": [proof_target(plan, run) for plan in ready],
        "canary": canary(settings),
        "timeout": settings.proof_timeout,
        "proof_script": settings.proof_script,
    }
    jobs_in_a_row = 2 + max(len(plan.checks) for plan in ready)
    try:
        result = controller.prove(request, settings.proof_timeout * jobs_in_a_row)
    except CallError as error:
        run.errors.append(f"The controller {run.controller} failed during the proof: {error}")
        return
    answers = {answer["name"]: answer for answer in result["targets"]}
    for plan in ready:
        _record_proof(plan, answers[plan.name])


def follow_ups(run: Run) -> dict[str, FollowUp]:
    """Return the health check of each node that has passed so far, and the undoing of edits that must not stay."""
    requests = {}
    for plan in [] if run.check_mode else run.wave:
        has_passed = plan.fenced and plan.verdict is Verdict.PASSED
        check = _health_check(plan.name, run.snapshot.cluster.config) if has_passed else None
        runs, must_go = doubt_about(plan, run)
        undo = [restore_request(plan.host, one, run.snapshot.settings) for one in runs] if check or must_go else []
        if undo and must_go and may_be_someone_elses(plan, run):
            whose = f"run {' and '.join(runs)}"
            run.notes.append(f"Someone may have taken {plan.name}, so any unproven edit of {whose} is left on it.")
        elif check or undo:
            requests[plan.host.name] = FollowUp(None if undo and must_go else check, undo)
    return requests


def _record_repair(plan: HostPlan, repair: Repair, result: ModuleResult) -> None:
    findings = [finding for finding in plan.to_fix if finding.repair == repair]
    if not (result.get("failed") or result.get("unreachable") or result.get("skipped")):
        plan.repaired.append(repair)
        plan.times["repaired"] = time.time()
        for finding in findings:
            finding.patch = result.get("patch", finding.patch)
        return
    why = f"the repair failed: {failure_of(result)}"
    plan.times["repair_failed"] = time.time()
    if all(map(plan.is_extra, findings)) and not result.get("unreachable"):
        plan.failed_extras.update({finding.cause.id: why for finding in findings})
    else:
        plan.verdict, plan.why = Verdict.UNREPAIRED, why


def _record_proof(plan: HostPlan, answer: ProofAnswer) -> None:
    plan.verdict, plan.why, plan.proof_hold = Verdict(answer["verdict"]), answer["why"], hold_in(answer["hold"])
    plan.jobs, plan.skipped = answer["jobs"], answer["skipped"]
    plan.last_seen = Node.from_dict(answer["node"]) if answer["node"] else None
    if plan.jobs:
        plan.times["proved"] = time.time()


def _health_check(node: str, config: Mapping[str, str]) -> HealthCheck | None:
    """Return the check, unless slurmd never runs it. It leaves no trace on a drained node, so it must run now."""
    runs_at_start = re.search("START_ONLY|REBOOT_ONLY", config.get("HealthCheckNodeState", ""))
    if "HealthCheckProgram" not in config or (config.get("HealthCheckInterval") == "0 sec" and not runs_at_start):
        return None
    limit = re.match(r"[1-9]\d*", config.get("HealthCheckTimeout", ""))
    return HealthCheck(config["HealthCheckProgram"], node, int(limit[0]) if limit else _HEALTH_CHECK_SECONDS)
