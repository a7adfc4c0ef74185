"""Turns findings into a plan. Pure; the limits that need the controller's lock are applied there."""

from __future__ import annotations

from collections import defaultdict

from ..module_utils._controller.eligibility import hands_off
from ..module_utils._controller.limits import Hold
from ._case import Case
from ._findings import Finding
from ._reasons import Drain
from ._selection import Veto, veto_for
from ._site import Host, Site


def plan(site: Site, findings: list[Finding], by_request: bool = False) -> list[Case]:
    """Return a case for each host that is closed or has a finding, the best to go first at the front.

    `by_request` is the resume playbook: a person vouches for the cause, and nothing is repaired.
    """
    veto = veto_for(findings, site.settings)
    by_host = defaultdict(list)
    for finding in findings:
        by_host[finding.host].append(finding)
    cases = [Case(host, by_host[host.name]) for host in site.hosts.values() if by_host[host.name] or _is_closed(host)]
    for case in cases:
        if by_request:
            case.hold = _request_hold(case, site) if _is_closed(case.host) else None
            case.settled = not _is_closed(case.host)
        else:
            case.acts = [finding for finding in case.findings if finding.is_actionable and not veto(finding)]
            case.hold = _hold(case, site, veto)
            case.settled = not case.acts and not _is_closed(case.host)
    return sorted(cases, key=_precedence)


def _is_closed(host: Host) -> bool:
    return bool(host.node and host.node.is_closed)


def _hold(case: Case, site: Site, veto: Veto) -> Hold | None:
    host, drain = case.host, case.host.drain
    if drain and drain.owner != "slurm":
        said = f"{drain.replaced}; Slurm then wrote " if drain.replaced else ""
        return Hold(f"{drain.who} took it out: {said}{drain.stamp.reason or 'no reason'}", drain.next_step)
    if not _is_closed(host) and not any(finding.is_actionable or finding.obstacle for finding in case.findings):
        return None
    hold = _untouchable(host, site) or _standing_fault(case, veto) or (drain and _unexplained(case, drain))
    if hold or case.acts:
        return hold or None
    refused = next(finding for finding in case.findings if finding.is_actionable or finding.obstacle)
    return _why_not(refused, veto)


def _untouchable(host: Host, site: Site) -> Hold | None:
    if site.cluster.memory_error:
        return Hold("the controller's memory cannot be read", site.cluster.memory_error)
    if host.node:
        return hands_off(host.node.slurm, site.cluster.reserved)
    if host.roles == {"compute"}:
        return Hold(
            "no Slurm node matches this host", "Give it its NodeName, NodeHostName or NodeAddr in the inventory."
        )
    return None


def _standing_fault(case: Case, veto: Veto) -> Hold | None:
    """Rule 2: one cause that stays is enough to keep a node out, whatever else could be repaired."""
    standing = [finding for finding in case.findings if finding.blocks and finding not in case.acts]
    return _why_not(max(standing, key=lambda finding: finding.confirmed), veto) if standing else None


def _why_not(finding: Finding, veto: Veto) -> Hold:
    vetoed = veto(finding) if finding.is_actionable else None
    if vetoed:
        return Hold(vetoed, "Allow that repair, or make it by hand.")
    return Hold(f"{finding.cause.id}: {finding.obstacle or finding.summary}", finding.advice)


def _unexplained(case: Case, drain: Drain) -> Hold | None:
    if drain.history_unknown:
        return Hold(
            "its reason may have replaced a person's, and slurmctld's log on the controller does not show that moment",
            "If no one wants it out, run nodemedic.slurm.resume.",
        )
    if drain.kinds <= {kind for finding in case.acts for kind in finding.explains}:
        return None
    return Hold(f"no cause that is gone accounts for {drain.stamp.reason!r}", drain.next_step)


def _request_hold(case: Case, site: Site) -> Hold | None:
    """A hook that cannot start would fail the proof, and Slurm would then replace the person's reason."""
    doomed = [finding for finding in case.findings if finding.fails_every_job or case.host.unreachable]
    return _untouchable(case.host, site) or (
        Hold(f"its proof could not pass: {doomed[0].summary}", doomed[0].advice) if doomed else None
    )


def _precedence(case: Case) -> tuple[bool, bool, int, str]:
    """The first of a cause should be able to run a proof, idle anyway, and have no other cause to confuse it."""
    node = case.host.node
    return (not node or node.slurm.cpus_free <= 0, not case.host.drain, len(case.causes), case.name)
