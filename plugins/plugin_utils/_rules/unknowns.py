"""Unknown is not healthy: hosts that gave no evidence, and fences that a run left behind."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._controller.fence import fence_name
from .._findings import Cause, Evidence, Finding
from .._site import Host, Site

HOST_UNREACHABLE = Cause(
    "host_unreachable",
    explanation="Ansible could not log in to the host, so nothing is known about it.",
    evidence="The connection's error.",
    advice="Check the host's power, network and sshd.",
)
EVIDENCE_MISSING = Cause(
    "evidence_missing",
    explanation="The host answered, but a probe failed or passed its deadline, as on a hung mount.",
    evidence="The probe's error.",
    advice="Mend what the error names, then run again.",
)
FENCE_LEFT = Cause(
    "fence_left",
    explanation="A run fenced the node and has not released it, so it is closed to users.",
    evidence="A reservation named nodemedic_NODE.",
    advice="Run nodemedic.slurm.remediate, which finishes or undoes the proof.",
    repair="Finish the proof; or drain the node with its original reason and lift the fence.",
    blocks=False,
)


def examine(host: Host, site: Site) -> Iterator[Finding]:
    if host.failure and host.unreachable:
        yield HOST_UNREACHABLE.on(host, "Ansible cannot reach it.", [Evidence("ansible", host.failure)])
    elif host.failure:
        yield EVIDENCE_MISSING.on(host, f"The collector failed: {host.failure}", [Evidence("ansible", host.failure)])
    for subject, error in host.evidence.get("errors", {}).items():
        yield EVIDENCE_MISSING.on(host, f"Nothing is known of its {subject}: {error}", [Evidence(subject, error)])
    if host.node and host.node.fenced:
        yield _fence_left(host, host.node.name, site)


def _fence_left(host: Host, node: str, site: Site) -> Finding:
    evidence = [Evidence("scontrol show reservations", f"ReservationName={fence_name(node)}")]
    fence = site.cluster.memory.fences.get(node)
    if fence is None:
        return FENCE_LEFT.on(
            host,
            "It is behind a fence of ours, closed to users.",
            evidence,
            blocks=True,
            obstacle="the fence's record, with the node's original reason, is lost",
            advice="Run nodemedic.slurm.resume for it.",
        )
    lease = site.cluster.memory.lease
    at_work = lease and lease.run_id == fence.run_id and lease.expires > site.cluster.now
    status = "may still be at work" if at_work else "did not finish"
    summary = f"It is closed to users: run {fence.run_id} fenced it at {host.clock(fence.time)} and {status}."
    return FENCE_LEFT.on(host, summary, evidence, gone=True)
