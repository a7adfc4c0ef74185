"""Joins what is wrong with a host's hooks now to the failures that slurmd logged."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._hooks.types import ControllerReport, Failure, HookFile, HookOptions, Surroundings
from ..._model.findings import Evidence, Finding, Traits
from ..._model.snapshot import Host, Pasted, Snapshot
from ..common import drain_kinds, quote_reason
from . import causes
from .failures import HOOK_REASONS, could_have_drained, describe_failure, failures_that_count, log_evidence
from .faults import LoggedFault, faults_in, known_variables
from .files import examine_file
from .passing import with_second_chance
from .peers import files_of
from .repairs import CONTROLLER_PHASES, unproven_on


def request(host: Host, snapshot: Snapshot) -> HookOptions | None:
    if host.is_peer:
        is_needed = any(drain_kinds(other) & HOOK_REASONS for other in snapshot.hosts.values())
        return {"files_only": True} if is_needed else None
    options: HookOptions = {
        "env": list(known_variables(snapshot.settings)),
        "allow_managed": snapshot.settings.allow_managed,
        "is_node": "compute" in host.roles,
        "is_out": bool(host.drain) or not host.node,
    }
    paths = _controller_hooks(snapshot) if "controller" in host.roles else {}
    if paths:
        options["controller_hooks"] = paths
        options["slurm_user"] = snapshot.cluster.config.get("SlurmUser", "").partition("(")[0]
    return options if paths or options["is_node"] else None


def _controller_hooks(snapshot: Snapshot) -> dict[str, list[str]]:
    config = snapshot.cluster.config
    paths = {
        phase: [path for key, path in config.items() if key.partition("[")[0] == name and path.startswith("/")]
        for phase, name in CONTROLLER_PHASES.items()
    }
    return {phase: found for phase, found in paths.items() if found}


def examine(host: Host, snapshot: Snapshot) -> Iterator[Finding]:
    findings: list[Finding] = []
    if "hooks" in host.evidence:
        failures, files = failures_that_count(host, snapshot), files_of(host)
        faults = [fault for item in failures for fault in faults_in(item, host.evidence["hooks"], snapshot.settings)]
        for file, logged in _with_faults(files, faults):
            findings += examine_file(file, logged, host, snapshot)
        others = [fault for fault in faults if not any(map(fault.is_still_in, files))]
        findings += _logged_findings(others, host, snapshot)
        findings += _slowness(host, snapshot)
    yield from findings
    yield from list(_gaps(host, snapshot, findings)) or _reported_by_others(host)


def _with_faults(files: list[HookFile], faults: list[LoggedFault]) -> Iterator[tuple[HookFile, list[LoggedFault]]]:
    """Yield each file with the logged faults that it still has. A part of several hooks is yielded once."""
    logged = {(file["path"], file["phase"]): [fault for fault in faults if fault.is_still_in(file)] for file in files}
    done = {path for (path, _phase), own in logged.items() if own}
    for file in files:
        own = logged.pop((file["path"], file["phase"]), None)
        if own is not None and (own or not file["call"] or file["path"] not in done):
            done.add(file["path"])
            yield file, own


def _logged_findings(faults: list[LoggedFault], host: Host, snapshot: Snapshot) -> Iterator[Finding]:
    """Yield a finding for each fault. A script and the SPANK plugins that die of one signal are one fault."""
    killed = [fault.failure for fault in faults if fault.failure["signal"]]
    for fault in faults:
        failure = fault.failure
        twins = [other for other in killed if _died_together(failure, other)]
        if twins and failure["kind"] == "spank":
            continue
        finding = _logged_finding(fault, host, snapshot)
        if twins:
            finding.summary += f" The SPANK {failure['phase']}, a separate process, died of the same signal."
            finding.evidence += [item for item in log_evidence(twins[0]) if item not in finding.evidence]
        may_pass = fault.cause in (causes.EXIT_NONZERO, causes.TIMEOUT) and "hooks" in host.evidence["hooks"]
        yield with_second_chance(finding, failure, host, snapshot) if may_pass else finding


def _died_together(one: Failure, other: Failure) -> bool:
    is_pair = {one["kind"], other["kind"]} == {"spank", "signal"}
    return is_pair and (one["phase"], one["signal"], one["jobs"]) == (other["phase"], other["signal"], other["jobs"])


def _logged_finding(fault: LoggedFault, host: Host, snapshot: Snapshot) -> Finding:
    seen, failure = host.evidence["hooks"], fault.failure
    files = [file for file in files_of(host) if file["phase"] == failure["phase"]]
    call = next((file["call"] for file in files if file["path"] == fault.path), None)
    hook, part = (call["hook"], fault.path) if call else (fault.path, None)
    summary, evidence = describe_failure(failure, hook, part, fault.quote), log_evidence(failure)
    traits: Traits = {
        "explains": frozenset({failure["phase"], "hook"} if could_have_drained(host, snapshot, failure) else ()),
        "events": [(failure["last"], summary)] if failure["last"] else [],
        "details": {
            "phase": failure["phase"],
            "path": hook,
            "part": part,
            "jobs": failure["jobs"],
            "code": failure["code"],
            "signal": failure["signal"],
            "count": failure["count"],
        },
    }
    if not fault.is_mechanical:
        summary += "" if part or failure["kind"] == "spank" else _not_followed(files)
    elif "hooks" not in seen:
        if failure["kind"] == "exec":  # CRLF and a missing interpreter log the same line.
            advice = "Collect `head -n 1 HOOK | cat -A`: ^M, no #! or a missing interpreter is the fault."
            traits |= {"confirmed": False, "advice": advice}
    elif fault.path:
        summary += " That fault is no longer there."
        traits |= {"gone": True, "advice": "Nothing is left to repair: a proof is all that the node needs."}
        traits["unproven"] = unproven_on(host, failure["phase"], snapshot.settings)
    else:
        traits["obstacle"] = "the log does not say which of the hooks it was"
    if failure["signal"] and "surroundings" in seen:
        found, hint = _surroundings(seen["surroundings"])
        summary, evidence = summary + hint, evidence + found
    return fault.cause.on(host, summary, evidence, **traits)


def _not_followed(files: list[HookFile]) -> str:
    """Return a sentence on what reading could not follow, since the part that failed may lie there."""
    places = [f"line {line} of {file['path']}" for file in files for line in file["unfollowed"]]
    places += [
        f"{file['path']}, which is no shell script"
        for file in files
        if file["call"] and not file["globbed"] and file["mode"] and not file["is_shell"]
    ]
    return f" Reading cannot tell what is run by {'; '.join(places[:3])}." if places else ""


def _surroundings(found: Surroundings) -> tuple[list[Evidence], str]:
    evidence = [Evidence(path, f"{used}% full") for path, used in found["used_percent"].items()]
    evidence += [Evidence("kernel", line) for line in found["kernel"]]
    hints = [f" {path} is {used}% full." for path, used in found["used_percent"].items() if used >= 95]
    return evidence, "".join(hints) + (" The kernel logged trouble." if found["kernel"] else "")


def _slowness(host: Host, snapshot: Snapshot) -> Iterator[Finding]:
    for phase, runs in host.evidence["hooks"]["durations"].items():
        if runs["longest"] >= snapshot.settings.hook_slow_seconds:
            summary = (
                f"The {phase.title()} took up to {runs['longest']} s. Slow runs: {runs['count']}, "
                f"of {runs['total'] / runs['count']:.0f} s on average, "
                f"from {host.clock(runs['first'])} to {host.clock(runs['last'])}."
            )
            details = {"phase": phase, "runs": runs["count"], "longest_seconds": runs["longest"]}
            yield causes.SLOW.on(host, summary, [Evidence(runs["source"], runs["line"])], details=details)


def _gaps(host: Host, snapshot: Snapshot, findings: list[Finding]) -> Iterator[Finding]:
    """Yield a finding if Slurm drained the node for a hook and nothing that was found accounts for that."""
    drain = host.drain
    if drain is None or not drain.kinds & HOOK_REASONS or host.failure:
        return
    seen = host.evidence.get("hooks")
    explained = {kind for finding in findings for kind in finding.explains}
    if seen and seen["cut_before"] and seen["cut_before"] >= (drain.stamp.time or 0):
        why = "it has failed in more ways since than could be collected"
    elif (drain.kinds & HOOK_REASONS) - explained:
        was_read = seen or Pasted.SLURMD_LOG in snapshot.pasted
        why = "slurmd's log shows no such failure at that time" if was_read else "slurmd's log was not seen"
    else:
        return
    summary = f"Slurm drained it with {drain.stamp.reason!r} at {host.clock(drain.stamp.time)}, but {why}."
    evidence = [*quote_reason(host), *_quote(host.evidence.get("hook_reports", []))]
    yield causes.UNEXPLAINED.on(host, summary, evidence, confirmed=False)


def _reported_by_others(host: Host) -> Iterator[Finding]:
    """Yield what slurmctld's log or srun's output says, where slurmd's log does not say more."""
    logged = {failure["phase"] for failure in host.evidence["hooks"]["failures"]} if "hooks" in host.evidence else set()
    for phase in sorted({"prolog", "epilog"} - logged):
        said = [item for item in host.evidence.get("hook_reports", []) if item["phase"] == phase]
        if said:
            jobs = list(dict.fromkeys(item["job"] for item in said if item["job"]))[-5:]
            whose = f" for job {jobs[-1]}" if jobs else ""
            summary = f"Its {phase.title()} failed{whose}. Only slurmd's log says how, and that was not seen."
            details: dict[str, object] = {"phase": phase, "jobs": jobs}
            yield causes.UNEXPLAINED.on(host, summary, _quote(said), confirmed=False, details=details)


def _quote(reports: list[ControllerReport]) -> list[Evidence]:
    return [Evidence(item["source"], item["line"]) for item in reports[-3:]]
