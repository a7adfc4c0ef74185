"""Which edits a proof has not borne out, and so must not stay. It is pure."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._controller.state import editors
from ...module_utils._controller.statuses import Verdict
from ...module_utils._holds import HoldCode
from .._model.plan import HostPlan
from .._model.reasons import Drain, classify
from .._model.run import Run


class Doubt(NamedTuple):
    """The edits on a host that are not yet borne out."""

    runs: list[str]  # Those that made them, newest first.
    must_go: bool  # If not, only a failed health check undoes them.


def doubt_about(plan: HostPlan, run: Run) -> Doubt:
    has_edited = plan.admitted and any(repair.role != "fix_daemons" for repair in plan.repairs)
    # No later run would find a fault that a killed run has edited away, so none would prove that edit.
    left = plan.left_behind if plan.fenced or plan.admitted else None
    killed = editors(left) if left else []
    runs = [*([run.id] if has_edited else []), *reversed(killed)]
    has_passed = plan.verdict is Verdict.PASSED
    if plan.host.drain:
        # The next proof runs a mended hook again, but not the job that another edit needs.
        return Doubt(runs, True) if plan.edit_checks and not has_passed else Doubt([], False)
    if left and killed and left.verdict == Verdict.FAILED:  # Only a new edit can make up for that failure.
        return Doubt(runs, not (has_edited and has_passed))
    if left and killed and left.verdict is None:
        return Doubt(runs, not has_passed)
    # A task that failed may have made its edit first, and a proof that was cut short may have been failing.
    must_go = has_failed(plan, run) or (has_edited and plan.verdict in (None, Verdict.UNREPAIRED))
    return Doubt(runs, must_go)


def has_failed(plan: HostPlan, run: Run) -> bool:
    """Return whether its proof showed a fault. An admin's drain or a lost connection shows none."""
    drain = _drain_during_proof(plan, run)
    if not drain:
        return plan.verdict is Verdict.FAILED
    return drain.owner == "tool" or (drain.owner == "slurm" and drain.kinds != {"not_responding"})


def may_be_someone_elses(plan: HostPlan, run: Run) -> bool:
    """Return whether someone may have taken the node, before this run or during it. Its files must then be left."""
    late = _drain_during_proof(plan, run)
    return (
        plan.host.is_someone_elses
        or bool(late and late.owner == "person")
        or any(hold and hold.code is HoldCode.CHANGED for hold in (plan.hold, plan.proof_hold))
    )


def _drain_during_proof(plan: HostPlan, run: Run) -> Drain | None:
    if plan.verdict is not Verdict.OUT or not plan.last_seen or not plan.last_seen.stamp:
        return None
    return classify(plan.last_seen.stamp, run.snapshot.cluster.config, run.snapshot.settings.site_reasons)
