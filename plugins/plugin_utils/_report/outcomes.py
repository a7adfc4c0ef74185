"""Says what became of each finding and node, in codes and in words."""

from __future__ import annotations

from ...module_utils._controller.statuses import Verdict
from ...module_utils._holds import Hold, HoldCode
from .._model.findings import Finding
from .._model.holds import CONTROLLER_FAILED, hold_in
from .._model.plan import HostPlan
from .._model.run import Mode, Run
from .types import Outcome, Result

_FAILURES = {
    Verdict.FAILED: Hold(HoldCode.PROOF_FAILED, "", "Find out why the proof failed; slurmd's log has the job."),
    Verdict.UNREPAIRED: Hold(HoldCode.REPAIR_FAILED, "", "Mend what the error names, then run again."),
    Verdict.OUT: Hold(HoldCode.WENT_OUT, "", "Diagnose it again, for the new cause."),
}
_INTERRUPTED = Hold(HoldCode.PROOF_INTERRUPTED, "", "Run again.", 60)
_INCONCLUSIVE = Hold(HoldCode.PROOF_INCONCLUSIVE, "", "Run again.")


def outcome_of(finding: Finding, plan: HostPlan, run: Run) -> Outcome:
    if not run.changes_things or (run.mode is Mode.RESUME and not finding.gone):
        return "reported"
    if _is_lifted_fence(finding, plan):
        return "repaired"
    if finding not in plan.to_fix or not plan.admitted:
        wanted = finding.is_actionable or finding.obstacle or (finding.blocks and plan.host.drain)
        return "held" if wanted else "reported"
    if plan.verdict in _FAILURES or finding.cause.id in plan.failed_extras:
        return "failed"
    if run.check_mode:
        return "planned" if plan.verdict is Verdict.PLANNED else "held"
    already_mended: Outcome = "reported" if plan.succeeded else "held"
    return "repaired" if finding.repair in plan.repaired else already_mended


def result_of(finding: Finding, plan: HostPlan, run: Run) -> Result:
    outcome = outcome_of(finding, plan, run)
    if outcome == "failed":
        return "undone" if plan.undone else "failed"
    if outcome == "repaired" or (finding.is_retry and is_proven(finding, plan)):
        return "proven" if is_proven(finding, plan) else "unproven"
    if is_proven(finding, plan):
        return "mended"
    if finding.needs_reboot:
        return "rebooting"
    if outcome == "held" or finding_hold(finding, plan, run):
        return "held"
    return "curable" if finding in plan.to_fix and not plan.succeeded else "reported"


def verb_of(finding: Finding) -> str:
    """Return what curing the finding does."""
    if finding.repair:
        return "started" if "not_responding" in finding.explains else "repaired"
    return "retried" if finding.is_retry else "lifted" if finding.cause.id == "fence_left" else "repaired"


def _is_lifted_fence(finding: Finding, plan: HostPlan) -> bool:
    return finding.cause.id == "fence_left" and bool(plan.end and plan.end["lifted"])


def is_proven(finding: Finding, plan: HostPlan) -> bool:
    """Return whether a job has shown that the finding's fault is gone."""
    was_tried = finding in plan.to_fix or _is_lifted_fence(finding, plan)
    has_passed = plan.verdict is Verdict.PASSED and finding.cause.id not in plan.failed_extras
    return was_tried and has_passed and not _doubt(finding, plan)


def _doubt(finding: Finding, plan: HostPlan) -> str:
    """Return why the proof says nothing of this repair. A host without slurmd runs only its repairs' own jobs."""
    repair = finding.repair
    if not repair:
        return ""
    has_no_job = "there is no job that would prove it" if not plan.host.node and not repair.checks else ""
    skipped = next((plan.skipped[check.name] for check in repair.checks if check.name in plan.skipped), "")
    return repair.unproven or skipped or has_no_job


def unproven_parts(findings: list[Finding], plan: HostPlan) -> list[str]:
    """Return what the host's proof could not show, for these of its findings."""
    if not plan.succeeded:
        return []
    own_checks = {check.name for finding in plan.to_fix if finding.repair for check in finding.repair.checks}
    doubts = [_doubt(finding, plan) for finding in findings if finding in plan.to_fix]
    parts = [
        plan.why if plan.verdict is Verdict.UNTESTED and not any(doubts) else "",
        *doubts,
        *(finding.unproven for finding in findings),
        *(why for name, why in plan.skipped.items() if name not in own_checks),
    ]
    return list(dict.fromkeys(filter(None, parts)))


def proof_of(plan: HostPlan) -> str:
    """Return the result of the host's proof in words."""
    undone = f"; the edit of {', '.join(plan.undone)} was undone" if plan.undone else ""
    if plan.verdict is Verdict.PASSED:
        return f"proven by {plan.why}{undone}"
    if plan.verdict in (Verdict.UNTESTED, Verdict.INTERRUPTED):
        done = f"{'started' if plan.starts_slurmd else 'repaired'}, " if plan.repaired else ""
        return f"{done}not proven: {plan.why}{undone}"
    return plan.why + undone


def proof_for(finding: Finding, plan: HostPlan) -> str:
    """Return the same for one finding, since one repair's proof says nothing of another's."""
    if finding.cause.id in plan.failed_extras:
        return plan.failed_extras[finding.cause.id]
    repair = finding.repair
    if not repair or not plan.succeeded or (plan.verdict is Verdict.UNTESTED and not repair.unproven):
        return proof_of(plan)
    doubt = _doubt(finding, plan)
    return f"{verb_of(finding)}, not proven: {doubt}" if doubt else proof_of(plan)


def is_fenced_now(plan: HostPlan, run: Run) -> bool:
    """Return whether the node is behind a fence as the run ends."""
    if plan.end:
        return not plan.end["lifted"]
    node = plan.host.node
    return (plan.fenced and not run.check_mode) or bool(node and node.fenced and not node.is_rebooting)


def hold_of(plan: HostPlan, run: Run) -> Hold | None:
    """Return why the host's plan did not end well, or None if it did or will."""
    hold = plan.hold or _wave_hold(plan)
    if run.check_mode or not plan.fenced or not is_fenced_now(plan, run):
        return hold
    fence = hold_in(plan.end) or CONTROLLER_FAILED
    why = "; ".join(filter(None, [hold.why if hold else proof_of(plan), f"its fence stays up ({fence.why})"]))
    return (plan.hold or fence)._replace(why=why)


def _wave_hold(plan: HostPlan) -> Hold | None:
    if not plan.admitted or plan.verdict is Verdict.PLANNED or plan.succeeded:
        return None
    if plan.verdict in (None, Verdict.INTERRUPTED):
        return _INTERRUPTED._replace(why=proof_of(plan) or "the run ended before its proof")
    hold = _FAILURES.get(plan.verdict or Verdict.HELD) or plan.proof_hold or _INCONCLUSIVE
    return hold._replace(why=proof_of(plan))


def finding_hold(finding: Finding, plan: HostPlan, run: Run) -> Hold | None:
    """Return why a repair that exists was not made, or did not end well."""
    if finding.obstacle:
        return finding.hold or Hold(HoldCode.REPAIR_BLOCKED, finding.obstacle, finding.advice)
    if finding.cause.id in plan.failed_extras:
        return _FAILURES[Verdict.UNREPAIRED]._replace(why=plan.failed_extras[finding.cause.id])
    return hold_of(plan, run) if finding.is_actionable else None
