"""Sets what a node has beside its config and its peers. Lost hardware is never configured away."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal, NamedTuple

from ....module_utils._hostlist import compress
from ....module_utils._nodes.types import Definition, Hardware, Machine
from ....module_utils._slurm.node import Node, Stamp
from ..._model.findings import Cause, Evidence, Finding, Traits
from ..._model.reasons import classify
from ..._model.snapshot import Host, Snapshot
from ..common import drain_kinds, quote_reason
from . import causes
from .facts import has_flag, logged, quote, seen_on


class Resource(NamedTuple):
    kind: str  # This is the kind of Slurm's reason.
    cause: Cause
    field: Literal["memory", "cpus", "gpus"]  # This is its name in a Node.
    unit: str
    counts: str  # This finds the reported and the configured figure in a reason.


_MEMORY = Resource("memory", causes.LOW_REAL_MEMORY, "memory", "MB", r"reported:(\d+) < [\d.]+% of configured:(\d+)")
_CPUS = Resource("cpus", causes.CPU_COUNT_MISMATCH, "cpus", "CPUs", r"(?!)")
_GPUS = Resource("gres", causes.GRES_MISMATCH, "gpus", "GPUs", r"gpu\S* count [a-z ]+\((\d+) < (\d+)\)")
_RESOURCES = (_MEMORY, _CPUS, _GPUS)
_LOW_IN_LOG = {"real_memory": "memory"}  # anything else that is low is a count of CPUs
_COUNTS_IN_LOG = re.compile(r" has low \S+ \w+ \((\d+) [</] (\d+)\)")
_SMALL_SHARE, _SMALL_MB = 0.05, 3072  # less than any server's DIMM
_MAX_PEERS = 50
_FLAGS_BAD_NODES = (21, 8)  # from this version a bad registration shows as INVALID_REG
_RESTART = "Give the controller and the node the same slurm.conf, and restart slurmd; the next run then resumes it."


def hardware_faults(host: Host, snapshot: Snapshot) -> Iterator[Finding]:
    hardware = seen_on(host)["hardware"]
    for resource in _RESOURCES:
        if not hardware or not host.node:
            yield from _reported(host, resource)
        elif _is_short(host, host.node.slurm, hardware, resource):
            yield _short(host, host.node.slurm, hardware, resource, snapshot)
        elif resource.kind in drain_kinds(host):
            yield _not_short(host, host.node.slurm, hardware, resource, snapshot)


def _reported(host: Host, resource: Resource) -> Iterator[Finding]:
    """Yield what the reason or slurmctld's log says, where the node itself was not seen."""
    events = [event for event in logged(host, "invalid") if resource.kind in _kinds_in(event["reason"])]
    events += [event for event in logged(host, "low") if _LOW_IN_LOG.get(event["what"], "cpus") == resource.kind]
    is_reason = resource.kind in drain_kinds(host)
    if not events and not is_reason:
        return
    evidence = [*(quote_reason(host) if is_reason else []), *quote(events)]
    quoted = " ".join(item.text for item in evidence)
    counts = re.search(resource.counts, quoted) or _COUNTS_IN_LOG.search(quoted)
    details: dict[str, object] = {}
    summary = resource.cause.explanation
    if counts:
        found, wanted = map(int, counts.groups())
        details = {"found": found, "configured": wanted}
        summary = f"It reported {found} {resource.unit}, and {wanted} are configured."
        if resource is _MEMORY:
            is_small = _is_small(found, wanted)
            summary += " A kernel update can take that much." if is_small else " That is lost memory or a wrong config."
    yield resource.cause.on(
        host, summary, evidence, confirmed=bool(events), explains=frozenset({resource.kind}), details=details
    )


def _kinds_in(reason: str) -> set[str]:
    return classify(Stamp(reason), {}).kinds


def _is_short(host: Host, node: Node, hardware: Hardware, resource: Resource) -> bool:
    # Before 23.02.7 a bad registration leaves an older reason in place.
    is_unnamed = has_flag(host, "invalid_reg") and not drain_kinds(host) & {each.kind for each in _RESOURCES}
    if resource is _GPUS or not (resource.kind in drain_kinds(host) or is_unnamed):
        return False
    allowed = re.search(r"< ([\d.]+)% of configured", _reason(host)) if resource is _MEMORY else None
    share = float(allowed[1]) / 100 if allowed else 1
    return _amount(hardware, resource) < _size(node)[resource.field] * share


def _short(host: Host, node: Node, hardware: Hardware, resource: Resource, snapshot: Snapshot) -> Finding:
    found, wanted = _amount(hardware, resource), _size(node)[resource.field]
    peers = _peers(host, node, snapshot)
    whole = {name: machine for name, machine in peers.items() if _amount(machine, resource) >= wanted}
    summary = f"It has {found} {resource.unit}, and {wanted} are configured."
    details = {"found": found, "configured": wanted, "verdict": "unknown"}
    more: Traits = {"explains": frozenset({resource.kind}), "details": details}
    if resource is _MEMORY and _is_small(found, wanted):
        summary += " That is too little for a DIMM: a kernel or firmware update takes that much."
        more["advice"] = f"Set RealMemory={_with_margin(found)} for it. {_RESTART}"
        more["patch"] = memory_patch(hardware["definition"], _with_margin(found))
        details["verdict"] = "shrink"
    elif whole:
        summary += f" Its peers {compress(whole)} have that much, so it has lost hardware."
        more["advice"] = (
            f"Do not lower the config. Check its {'DIMMs' if resource is _MEMORY else 'CPUs and SMT setting'}."
        )
        details["verdict"] = "lost"
    elif len(peers) > 1 and all(_is_alike(_amount(peer, resource), found, resource) for peer in peers.values()):
        summary += f" Its peers {compress(peers)} have the same, so the config or a setting that they share is wrong."
        details["verdict"] = "config"
    else:
        summary += " It has lost hardware, or the config is wrong; no peer shows which."
    evidence = [Evidence("slurmd -C", hardware["line"]), *quote_reason(host)]
    machines = [(host.name, seen_on(host)["machine"]), *islice((whole or peers).items(), 3)]
    evidence += [_quote_machine(name, machine) for name, machine in machines if machine]
    return resource.cause.on(host, summary, evidence, **more)


def _not_short(host: Host, node: Node, hardware: Hardware, resource: Resource, snapshot: Snapshot) -> Finding:
    """Return the finding on a node that has enough. It is gone if Slurm agrees, unless the config hides a loss."""
    gpus = f"{hardware['gpus_on_bus']} GPUs on the PCI bus, {hardware['gpu_devices']} NVIDIA device files"
    seen = Evidence("/sys and /dev", gpus) if resource is _GPUS else Evidence("slurmd -C", hardware["line"])
    evidence, explains = [seen, *quote_reason(host)], frozenset({resource.kind})
    if resource is _GPUS and (has_flag(host, "invalid_reg") or _version(node) < _FLAGS_BAD_NODES):
        summary = f"Slurm says {_reason(host)!r}. The node has {gpus}.{_gpu_hint(hardware, node)}"
        return resource.cause.on(host, summary, evidence, explains=explains)
    if has_flag(host, "invalid_reg") or has_flag(host, "not_responding"):
        summary = f"It now has the {resource.unit} that are configured, but has not registered validly since."
        return resource.cause.on(host, summary, evidence, explains=explains, advice=_RESTART)
    richer = _former_peers(host, node, resource, snapshot)
    if richer:
        summary = (
            f"Its config was lowered to {_size(node)[resource.field]} {resource.unit}, while {compress(richer)} "
            "have what it had. That may hide lost hardware."
        )
        advice = "Mend the hardware and restore the config; or, if this is meant, run nodemedic.slurm.resume."
        return resource.cause.on(host, summary, evidence, explains=explains, advice=advice)
    summary = f"It was drained with {_reason(host)!r}, and has since registered validly."
    advice = "Nothing is left to repair: a proof is all that the node needs."
    return resource.cause.on(host, summary, evidence, explains=explains, advice=advice, gone=True)


def _gpu_hint(hardware: Hardware, node: Node) -> str:
    if hardware["gpus_on_bus"] < node.gpus:
        return " A GPU is lost or the config is wrong: check the hardware before lowering the count."
    return " The GPUs are there, so look at the driver and gres.conf." if node.gpus else ""


def _peers(host: Host, node: Node, snapshot: Snapshot) -> dict[str, Machine]:
    """Return the machines of some examined nodes that are configured as this one is."""
    size, hosts = _size(node), chain(snapshot.hosts.values(), snapshot.peers.values())
    alike = (other for other in hosts if other is not host and other.node and _size(other.node.slurm) == size)
    return dict(
        islice(((other.name, machine) for other in alike if (machine := seen_on(other)["machine"])), _MAX_PEERS)
    )


def _former_peers(host: Host, node: Node, resource: Resource, snapshot: Snapshot) -> list[str]:
    """Return the working nodes that are configured as this one was before its config was lowered."""
    counts = re.search(resource.counts, _reason(host))
    now = _size(node)[resource.field]
    if not counts or now >= int(counts[2]) or (resource is _MEMORY and _is_small(int(counts[1]), int(counts[2]))):
        return []
    former = {**_size(node), resource.field: int(counts[2])}
    return [
        view.name for view in snapshot.cluster.nodes.values() if _size(view.slurm) == former and not view.slurm.is_out
    ]


def memory_patch(definition: Definition | None, memory: int) -> str:
    """Return a diff of the node's line. It is for a person to apply, since every host needs the same slurm.conf."""
    if not definition:
        return ""
    old, setting = definition["lines"], f"RealMemory={memory}"
    new = [re.sub(r'(?i)^([^#]*?)\bRealMemory\s*=\s*"?\d+"?', rf"\g<1>{setting}", line) for line in old]
    if new == old:  # it comes from NodeName=DEFAULT, which other nodes share
        new[-1] = re.sub(r"\s*(?:#.*)?$", rf" {setting}\g<0>", old[-1], count=1)
    span = f"{definition['number']},{len(old)}"
    head = [f"--- {definition['path']}", f"+++ {definition['path']}", f"@@ -{span} +{span} @@"]
    return "\n".join([*head, *(f"-{line}" for line in old), *(f"+{line}" for line in new)]) + "\n"


def _is_small(found: int, wanted: int) -> bool:
    return wanted - found <= min(wanted * _SMALL_SHARE, _SMALL_MB)


def _with_margin(found: int) -> int:
    """Return a RealMemory that is low enough for the next kernel not to drain the node again."""
    return int(found * 0.995) // 10 * 10


def _is_alike(theirs: int, own: int, resource: Resource) -> bool:
    return theirs == own or (resource is _MEMORY and _is_small(min(theirs, own), max(theirs, own)))


def _amount(figures: Hardware | Machine, resource: Resource) -> int:
    return figures["memory"] if resource is _MEMORY else figures["cpus"]


def _size(node: Node) -> dict[str, int]:
    return {"cpus": node.cpus, "memory": node.memory, "gpus": node.gpus}


def _quote_machine(name: str, machine: Machine) -> Evidence:
    return Evidence(name, f"{machine['cpus']} CPUs, {machine['memory']} MB, kernel {machine['kernel']}")


def _reason(host: Host) -> str:
    return (host.drain.stamp.reason if host.drain else None) or ""


def _version(node: Node) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", node.version or "")[:2]))
