"""The steps of a wave: fence, repair, prove, health check, release.

Each takes in what the tasks before it did, and gives the next their orders.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..module_utils._controller.limits import Hold
from ..module_utils._redact import redact
from ..module_utils._slurm.node import Node
from ._case import Case
from ._findings import Repair
from ._holder import is_dead, process_identity
from ._reasons import classify
from ._requests import canary, fence_target, proof_target
from ._run import Orders, Run
from ._survey import Result, failure_of

WAVES = 2
HostResult = Callable[[str, str], Result]  # a host's registered variable, by its name
_NEXT_RUN = "The next run will look again."


def ask_fence(run: Run) -> Orders:
    """Offer every open case to the controller, which admits one for each cause that has not passed a proof."""
    run.waves_begun += 1
    _hold_behind_failures(run)
    for case in run.cases:
        case.settled = case.settled or bool(case.hold and not (case.host.node and case.host.node.fenced))
    run.wave = [case for case in run.cases if not case.settled and not run.errors]
    if not run.wave:
        return Orders()
    settings, lease = run.site.settings, run.site.cluster.memory.lease
    proven = [case for case in run.cases if case.succeeded or run.check_mode]
    return Orders(
        request={
            "targets": [fence_target(case, run) for case in run.wave],
            "proven_causes": sorted({cause for case in proven for cause in case.causes if cause not in case.setbacks}),
            "by_request": run.mode == "resume",
            "holder": process_identity(),
            "take_over": lease.run_id if lease and is_dead(lease.holder) else "",
            "canary": canary(run),
            "max_nodes": settings.max_nodes,
        }
    )


def ask_repairs(run: Run, fence: Result) -> Orders:
    answers = _answers(run, fence, "targets", "fencing")
    for case in run.wave:
        answer = answers.get(case.name, {"status": "held", "why": "the controller failed", "next_step": _NEXT_RUN})
        case.admitted, case.fenced = answer["status"] == "admitted", answer.get("fenced", False)
        case.settled, case.first_of = answer["status"] != "deferred", answer.get("first_of", [])
        if answer.get("why") and not case.hold:
            case.hold = Hold(answer["why"], answer["next_step"])
        if not case.settled and run.waves_begun == WAVES:
            case.hold = Hold("it waits for another node with the same cause to be proven first", _NEXT_RUN)
    run.wave = [case for case in run.wave if case.admitted or case.fenced]
    hosts = {case.host.name: {"repairs": case.repairs_by_role} for case in run.wave if case.admitted and case.repairs}
    return Orders(hosts=hosts, more=bool(run.wave))


def ask_proof(run: Run, result_of: HostResult) -> Orders:
    for case in run.wave:
        if case.admitted:
            _record_repairs(case, result_of)
    ready = [case for case in run.wave if case.admitted and not case.verdict]
    targets = [proof_target(case, run) for case in ready]
    timeout = run.site.settings.proof_timeout
    longest = timeout * (1 + max((len(case.checks) for case in ready), default=0))
    request = {"targets": targets, "canary": canary(run), "timeout": timeout}
    return Orders(request=request if ready else None, seconds=longest, more=bool(run.wave))


def ask_health_checks(run: Run, proof: Result) -> Orders:
    """A health check leaves no trace on a node that is already drained, so it must run now, inside the fence."""
    answers = _answers(run, proof, "targets", "the proof")
    for case in run.wave:
        if case.admitted and not case.verdict:
            answer = answers.get(case.name, {"verdict": "interrupted", "why": "the controller failed", "jobs": []})
            case.verdict, case.why, case.jobs = answer["verdict"], answer["why"], answer["jobs"]
            case.skipped = answer.get("skipped", {})
            case.last_seen = Node.from_dict(answer["node"]) if answer.get("node") else None
    program = run.site.cluster.config.get("HealthCheckProgram")
    hosts = {case.host.name: {"program": program, "node": case.name} for case in _due_health_check(run)}
    return Orders(hosts=hosts, more=True)


def ask_release(run: Run, result_of: HostResult) -> Orders:
    for case in _due_health_check(run):
        result = result_of(case.host.name, "__medic_health")
        if "rc" not in result or result.get("unreachable"):
            case.verdict, case.why = "interrupted", f"its health check could not be run: {failure_of(result)}"
        elif result["rc"]:
            said = redact(f"{result.get('stdout', '')}\n{result.get('stderr', '')}".strip())[-300:]
            case.verdict, case.why = "failed", f"its health check exited {result['rc']}: {said}"
    if run.check_mode or not run.wave:
        return Orders()
    nodes = [{"name": case.name, "proven": case.verdict == "passed"} for case in run.wave if case.fenced]
    failed = {cause: case.name for case in run.wave if _failed_of_itself(case, run) for cause in case.first_of}
    return Orders(request={"nodes": nodes, "failed_causes": failed}, more=True)


def end_wave(run: Run, release: Result) -> Orders:
    answers = _answers(run, release, "nodes", "the release")
    for case in run.wave:
        if case.fenced and not run.check_mode:
            case.end = answers.get(case.name, {"lifted": False, "why": "the controller failed"})
            node = Node.from_dict(case.end["node"]) if "node" in case.end else None
            if node and node.is_out and case.verdict == "passed":
                case.verdict, case.why = "out", f"it went out of service during the proof: {node.reason}"
    run.wave = []
    waiting = [case for case in run.cases if not case.settled and not case.hold]
    for case in waiting if run.errors else []:
        case.hold = Hold("the controller failed", _NEXT_RUN)
    return Orders(more=not run.errors and any(not case.settled for case in run.cases))


def _hold_behind_failures(run: Run) -> None:
    firsts = [(cause, case) for case in run.cases for cause in case.first_of]
    stopped = {cause: case.name for cause, case in firsts if not case.succeeded or cause in case.setbacks}
    for case in run.cases:
        for finding in [] if case.settled or case.hold else list(case.acts):
            first = stopped.get(finding.cause.id)
            why = f"{first} went first for {finding.cause.id} and did not pass"
            if first and case.is_side(finding):
                finding.obstacle = why
                case.acts.remove(finding)
            elif first:
                case.hold = Hold(why, f"See why {first} did not.")


def _failed_of_itself(case: Case, run: Run) -> bool:
    """An admin's drain or a lost connection says nothing against the repair."""
    if case.verdict != "out" or not case.last_seen or not case.last_seen.stamp:
        return case.verdict == "failed"
    drain = classify(case.last_seen.stamp, run.site.cluster.config)
    return drain.owner == "tool" or (drain.owner == "slurm" and drain.kinds != {"not_responding"})


def _record_repairs(case: Case, result_of: HostResult) -> None:
    """A fix role loops over `medic_repairs` in one task, and registers `__medic_` plus its own name."""
    for role in case.repairs_by_role:
        registered = result_of(case.host.name, f"__medic_{role}")
        results = list(registered.get("results", []))
        for repair in (repair for repair in case.repairs if repair.role == role):
            result = results.pop(0) if results else {"failed": True, **registered}
            _record_repair(case, repair, result)


def _record_repair(case: Case, repair: Repair, result: Result) -> None:
    findings = [finding for finding in case.acts if finding.repair == repair]
    if not (result.get("failed") or result.get("unreachable") or result.get("skipped")):
        case.repaired.append(repair)
        for finding in findings:
            finding.patch = result.get("patch", finding.patch)
        return
    why = f"the repair failed: {failure_of(result)}"
    if all(map(case.is_side, findings)) and not result.get("unreachable"):
        case.setbacks.update({finding.cause.id: why for finding in findings})
    else:
        case.verdict, case.why = "unrepaired", why


def _due_health_check(run: Run) -> list[Case]:
    config = run.site.cluster.config
    # With an interval of 0 slurmd never runs the program, so it is switched off.
    is_on = "HealthCheckProgram" in config and config.get("HealthCheckInterval") != "0 sec"
    return [case for case in run.wave if is_on and case.fenced and case.verdict == "passed"]


def _answers(run: Run, result: Result, key: str, stage: str) -> dict[str, dict[str, Any]]:
    if key not in result and not result.get("skipped"):
        run.errors.append(f"The controller {run.controller} failed during {stage}: {failure_of(result)}")
    return {answer["name"]: answer for answer in result.get(key, [])}
