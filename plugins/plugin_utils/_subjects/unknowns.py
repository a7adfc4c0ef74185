"""Unknown is not healthy: hosts without evidence, reasons without a rule, and what a killed run left behind."""

from __future__ import annotations

from collections.abc import Container, Iterator

from ...module_utils._controller.fence import fence_name
from ...module_utils._controller.state import Fence
from ...module_utils._redact import redact
from .._model.findings import Cause, Evidence, Finding
from .._model.reasons import Reason
from .._model.snapshot import Host, Snapshot
from .common import quote_reason
from .subject import Subject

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
NEEDS_A_PERSON = Cause(
    "reason_needs_a_person",
    explanation="Slurm took the node out for a reason that no rule can show to be gone.",
    evidence="The reason, and the line that Slurm logged with it, if any.",
    advice="Read slurmd's log from the time of the drain; when the cause is mended, run nodemedic.slurm.resume.",
)
FENCE_LEFT = Cause(
    "fence_left",
    explanation="A run fenced the node and has not released it, so it is closed to users.",
    evidence="A reservation named nodemedic_NODE.",
    advice="Run nodemedic.slurm.remediate, which finishes or undoes the proof.",
    repair="Finish the proof; or drain the node with its original reason and lift the fence.",
    blocks=False,
)
EDIT_UNPROVEN = Cause(
    "edit_unproven",
    explanation="A run set out to edit a host without slurmd, such as a portal, and has not finished the proof.",
    evidence="The run's record in state.json on the controller.",
    advice="Run nodemedic.slurm.remediate with this host in its scope.",
    repair="Run the proof jobs of that edit, and undo it unless they pass.",
    blocks=False,
)


def examine(host: Host, snapshot: Snapshot) -> Iterator[Finding]:
    if host.failure and host.unreachable:
        yield HOST_UNREACHABLE.on(host, "Ansible cannot reach it.", [Evidence("ansible", host.failure)])
    elif host.failure:
        yield EVIDENCE_MISSING.on(host, f"The collector failed: {host.failure}", [Evidence("ansible", host.failure)])
    for subject, error in host.evidence.get("errors", {}).items():
        yield EVIDENCE_MISSING.on(host, f"Nothing is known of its {subject}: {error}", [Evidence(subject, error)])
    if host.node and host.node.fenced and not host.node.is_rebooting:
        yield _fence_left(host, host.node.name, snapshot)
    edit = snapshot.cluster.memory.unproven.get(host.name)
    if edit and not host.node:
        summary = f"Run {edit.run_id} set out to edit it at {host.clock(edit.time)} and {_status(edit, snapshot)}."
        yield EDIT_UNPROVEN.on(host, summary, [Evidence("state.json", f"unproven: {host.name}")], gone=True)


def _fence_left(host: Host, node: str, snapshot: Snapshot) -> Finding:
    evidence = [Evidence("scontrol show reservations", f"ReservationName={fence_name(node)}")]
    fence = snapshot.cluster.memory.fences.get(node)
    if fence is None:
        return FENCE_LEFT.on(
            host,
            "It is behind a fence of ours, closed to users.",
            evidence,
            blocks=True,
            obstacle="the fence's record, with the node's original reason, is lost",
            advice="Run nodemedic.slurm.resume for it.",
        )
    status = _status(fence, snapshot)
    summary = f"It is closed to users: run {fence.run_id} fenced it at {host.clock(fence.time)} and {status}."
    return FENCE_LEFT.on(host, summary, evidence, gone=True)


def _status(record: Fence, snapshot: Snapshot) -> str:
    lease = snapshot.cluster.memory.lease
    at_work = lease and lease.run_id == record.run_id and lease.expires > snapshot.cluster.now
    return "may still be at work" if at_work else "did not finish"


def unanswered_reasons(host: Host, answered: Container[str]) -> list[Finding]:
    """Return a finding for each part of Slurm's reason whose kind no rule has answered."""
    reasons = dict.fromkeys(host.drain.reasons if host.drain else ())
    return [needs_a_person(host, reason, []) for reason in reasons if reason.kind not in answered]


def needs_a_person(host: Host, reason: Reason, logged: list[Evidence]) -> Finding:
    return NEEDS_A_PERSON.on(
        host,
        reason.meaning,
        [*quote_reason(host), *logged],
        advice=reason.next_step,
        explains=frozenset({reason.kind}),
        confirmed=bool(logged),
    )


def rule_failed(host: Host, rule: str, error: Exception) -> Finding:
    said = redact(f"{rule.rpartition('._subjects.')[2]}: {error!r}")[:300]
    advice = "This is a fault in nodemedic.slurm; please report it."
    return EVIDENCE_MISSING.on(host, f"A rule failed: {said}", [Evidence("rules", said)], advice=advice)


UNKNOWNS = Subject(
    "unknowns", (HOST_UNREACHABLE, EVIDENCE_MISSING, NEEDS_A_PERSON, FENCE_LEFT, EDIT_UNPROVEN), examine=(examine,)
)
