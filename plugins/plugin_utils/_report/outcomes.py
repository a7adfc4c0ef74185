"""Puts into words what became of each finding and node."""

from __future__ import annotations

from ...module_utils._controller.limits import Hold
from .._case import Case
from .._findings import Finding
from .._run import Run

_FAILED = ("failed", "unrepaired")
_NEXT_STEPS = {
    "failed": "See slurmd's log for that job.",
    "unrepaired": "Mend what the error names, then run again.",
    "out": "Run nodemedic.slurm.diagnose for the new cause.",
}


def outcome_of(finding: Finding, case: Case, run: Run) -> str:
    if not run.changes_things or (run.mode == "resume" and not finding.gone):
        return "reported"
    if finding.cause.id == "fence_left" and case.end.get("lifted"):
        return "repaired"
    if finding not in case.acts or not case.admitted:
        wanted = finding.is_actionable or finding.obstacle or (finding.blocks and case.host.drain)
        return "held" if wanted else "reported"
    if case.verdict == "planned":
        return "planned"
    if case.verdict in (*_FAILED, "out") or finding.cause.id in case.setbacks:
        return "failed"
    already_mended = "reported" if case.succeeded else "held"
    return "repaired" if finding.repair else already_mended


def proof_of(case: Case) -> str:
    if case.verdict == "passed":
        return f"proven by {case.why}"
    if case.verdict in ("untested", "interrupted"):
        return f"{'repaired, ' if case.repaired else ''}not proven: {case.why}"
    return case.why


def proof_for(finding: Finding, case: Case) -> str:
    """One repair's proof says nothing of another's. A host without slurmd runs only its repairs' own jobs."""
    if finding.cause.id in case.setbacks:
        return case.setbacks[finding.cause.id]
    repair = finding.repair
    if not repair or not case.succeeded or (case.verdict == "untested" and not repair.unproven):
        return proof_of(case)
    has_no_job = "there is no job that would prove it" if not case.host.node and not repair.checks else ""
    skipped = next((case.skipped[check.name] for check in repair.checks if check.name in case.skipped), "")
    doubt = repair.unproven or skipped or has_no_job
    return f"repaired, not proven: {doubt}" if doubt else proof_of(case)


def hold_of(case: Case) -> Hold | None:
    """Why the case did not end well, or None if it did, or will."""
    stays = f"; its fence stays up ({case.end['why']})" if case.end.get("why") else ""
    if case.hold:
        return case.hold._replace(why=case.hold.why + stays)
    if not case.admitted or case.verdict == "planned" or (case.succeeded and not stays):
        return None
    return Hold(proof_of(case) + stays, _NEXT_STEPS.get(case.verdict or "", "Run again."))


def decision_of(case: Case, run: Run) -> tuple[str, Hold]:
    hold = hold_of(case)
    if hold:
        return "held", hold
    if case.succeeded:
        return "resumed", Hold(proof_of(case), "")
    steps = "repaired, proven and resumed" if case.repairs else "proven and resumed"
    return "planned", Hold(
        f"it would be {steps}", f"Run nodemedic.slurm.{'resume' if run.mode == 'resume' else 'remediate'}."
    )
