"""Turns findings into plans. It is pure; the limits that need the controller's lock are applied there."""

from __future__ import annotations

from collections import defaultdict

from ...module_utils._controller.eligibility import hands_off
from ...module_utils._controller.limits import rollback_hold
from ...module_utils._controller.state import Fence
from ...module_utils._holds import Hold, HoldCode
from .._model.findings import Finding
from .._model.plan import HostPlan, Stage
from .._model.reasons import Drain
from .._model.snapshot import Host, Snapshot
from .selection import Selection


def make_plans(snapshot: Snapshot, findings: list[Finding], by_request: bool = False) -> list[HostPlan]:
    """Return a plan for each host that is closed or has a finding, the best to go first at the front.

    `by_request` is the resume playbook: a person vouches for the cause, and nothing is repaired.
    """
    selection = Selection(findings, snapshot.settings)
    by_host = defaultdict(list)
    for finding in findings:
        by_host[finding.host].append(finding)
    hosts = [host for host in snapshot.hosts.values() if by_host[host.name] or _is_closed(host)]
    plans = [HostPlan(host, by_host[host.name], _left_behind(host, snapshot)) for host in hosts]
    for plan in plans:
        if by_request:
            plan.hold = _resume_hold(plan, snapshot, selection) if _is_closed(plan.host) else None
        else:
            plan.to_fix = [found for found in plan.findings if found.is_actionable and not selection.veto(found)]
            _drop_rolled_back_extras(plan, snapshot)
            _put_off_what_can_wait(plan)
            plan.hold = _hold(plan, snapshot, selection)
        if plan.awaits_reboot:  # Its other repairs wait for the run that can prove them.
            plan.to_fix = [finding for finding in plan.to_fix if finding.needs_reboot]
        has_work = not plan.hold and not plan.awaits_reboot and (plan.to_fix or _is_closed(plan.host))
        # A fence that was left must be finished or undone, even on a node that is held.
        plan.stage = Stage.WAITING if has_work or (plan.host.node and plan.host.node.fenced) else Stage.UNTOUCHED
    return sorted(plans, key=_precedence)


def _is_closed(host: Host) -> bool:
    return bool(host.node and host.node.is_closed)


def _left_behind(host: Host, snapshot: Snapshot) -> Fence | None:
    memory = snapshot.cluster.memory
    if host.node:
        return memory.fences.get(host.node.name) if host.node.fenced else None
    return memory.unproven.get(host.name)


def _hold(plan: HostPlan, snapshot: Snapshot, selection: Selection) -> Hold | None:
    host, drain = plan.host, plan.host.drain
    if drain and drain.owner != "slurm":
        said = f"{drain.replaced}; Slurm then wrote " if drain.replaced else ""
        why = f"{drain.who} took it out: {said}{drain.stamp.reason or 'no reason'}"
        return Hold(HoldCode.TAKEN_OUT, why, drain.next_step)
    if not _is_closed(host) and not any(finding.is_actionable or finding.obstacle for finding in plan.findings):
        return None
    hold = (
        _untouchable(host, snapshot)
        or _standing_fault(plan, selection)
        or _unexplained(plan, snapshot)
        or rollback_hold(snapshot.cluster.memory, plan.name, plan.causes)
        or _unprovable(plan, snapshot)
    )
    if hold or plan.to_fix:
        return hold
    refused = next(finding for finding in plan.findings if finding.is_actionable or finding.obstacle)
    return _why_not(refused, selection)


def _resume_hold(plan: HostPlan, snapshot: Snapshot, selection: Selection) -> Hold | None:
    """Return why even a person's resume is not tried. A proof that must fail would only cost the node its reason."""
    doomed = [finding for finding in plan.findings if finding.fails_every_job or plan.host.unreachable]
    unpicked = selection.veto_resume(plan.findings)
    return (
        _untouchable(plan.host, snapshot, by_request=True)
        or (Hold(HoldCode.NOT_ALLOWED, unpicked, "Widen or unset that setting.") if unpicked else None)
        or (_doomed(doomed[0]) if doomed else None)
        or _unprovable(plan, snapshot)
    )


def _doomed(finding: Finding) -> Hold:
    return Hold(HoldCode.CAUSE_REMAINS, f"its proof could not pass: {finding.summary}", finding.advice)


def _drop_rolled_back_extras(plan: HostPlan, snapshot: Snapshot) -> None:
    """Leave out an extra repair that a person rolled back, since it must not keep the node out."""
    for finding in list(filter(plan.is_extra, plan.to_fix)):
        hold = rollback_hold(snapshot.cluster.memory, plan.name, [finding.cause.id])
        if hold:
            finding.obstacle, finding.hold = hold.why, hold
            plan.to_fix.remove(finding)


def _put_off_what_can_wait(plan: HostPlan) -> None:
    """Leave the optional repairs of a node with a dead slurmd for the next run.

    Such a node waits for no other to go first, and that haste must not carry an untried edit to many nodes at once.
    """
    for finding in list(plan.to_fix) if plan.starts_slurmd and not plan.host.drain else ():
        if (
            finding.repair
            and finding.repair.proof_optional
            and not finding.blocks
            and "not_responding" not in finding.explains
        ):
            finding.obstacle = "its slurmd is started first"
            finding.hold = Hold(HoldCode.WAITS_FOR_FIRST, finding.obstacle, "Run again.", 0)
            plan.to_fix.remove(finding)


def _untouchable(host: Host, snapshot: Snapshot, by_request: bool = False) -> Hold | None:
    if snapshot.cluster.memory_error:
        return Hold(HoldCode.STATE_UNREADABLE, "the controller's state cannot be read", snapshot.cluster.memory_error)
    if host.node:
        return hands_off(host.node.slurm, snapshot.cluster.reserved, maintenance_ok=by_request or host.node.fenced)
    if host.roles == {"compute"}:
        step = "Set the host variable medic_node_name to its NodeName."
        return Hold(HoldCode.UNKNOWN_NODE, "no Slurm node matches this host", step)
    return None


def _standing_fault(plan: HostPlan, selection: Selection) -> Hold | None:
    """Return the hold of a cause that stays. One is enough to keep a node out, whatever else could be repaired."""
    standing = [finding for finding in plan.findings if finding.blocks and finding not in plan.to_fix]
    return _why_not(max(standing, key=lambda finding: finding.confirmed), selection) if standing else None


def _why_not(finding: Finding, selection: Selection) -> Hold:
    vetoed = selection.veto(finding) if finding.is_actionable else None
    if vetoed:
        return Hold(HoldCode.NOT_ALLOWED, vetoed, "Allow that repair, or make it by hand.")
    code = HoldCode.REPAIR_BLOCKED if finding.obstacle else HoldCode.CAUSE_REMAINS
    return finding.hold or Hold(code, f"{finding.cause.id}: {finding.obstacle or finding.summary}", finding.advice)


def _unexplained(plan: HostPlan, snapshot: Snapshot) -> Hold | None:
    drain: Drain | None = plan.host.drain
    if drain and drain.history_unknown:
        gap = snapshot.cluster.history_gaps.get(plan.name, "nothing shows the time since it was last in service")
        step = "If no one wants it out, run nodemedic.slurm.resume."
        return Hold(HoldCode.HISTORY_UNKNOWN, f"its reason may have replaced a person's: {gap}", step)
    if not drain or drain.kinds <= {kind for finding in plan.to_fix for kind in finding.explains}:
        return None
    return Hold(HoldCode.UNEXPLAINED, f"no cause that is gone accounts for {drain.stamp.reason!r}", drain.next_step)


def _unprovable(plan: HostPlan, snapshot: Snapshot) -> Hold | None:
    """Return why no proof could start on a node that is out. A dead slurmd under jobs is started all the same."""
    has_jobs_to_save = plan.starts_slurmd and snapshot.cluster.jobs.get(plan.name)
    return snapshot.cluster.obstacles.get(plan.name) if plan.host.drain and not has_jobs_to_save else None


def _precedence(plan: HostPlan) -> tuple[bool, bool, bool, int, str]:
    """Return a key that puts first what has room, is out anyway, is idle, and has no other cause to confuse it."""
    node = plan.host.node.slurm if plan.host.node else None
    is_full, is_busy = not node or node.cpus_free <= 0, not node or node.cpus_free < node.cpus
    return is_full, not plan.host.drain, is_busy, len(plan.causes), plan.name
