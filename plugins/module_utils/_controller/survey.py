"""Everything that a run needs from the controller, in a fixed number of calls.

Most scheduled runs find nothing out, so the parts that they do not need are not even compiled.
"""

import re
import time
from typing import TYPE_CHECKING, Dict, List, Optional, Sequence, Tuple

from .._errors import MedicError
from .._hostlist import compress
from .._records.survey import records_for
from .._redact import redact
from .._slurm.client import Slurm
from .._slurm.node import Node
from .chances import read_chances
from .eligibility import hands_off
from .fence import read_reservations
from .proof_job import Canary
from .store import Store

if TYPE_CHECKING:
    from .types import ChancesData, ClosedNodes, HeldJob, OwnSurvey, References, StateData

_MAX_HELD_JOBS = 200
_MAX_PEERS = 8
_SETTINGS = (
    "ClusterName",
    "Epilog",
    "EpilogSlurmctld",
    "HealthCheckInterval",
    "HealthCheckNodeState",
    "HealthCheckProgram",
    "HealthCheckTimeout",
    "MpiDefault",
    "Prolog",
    "PrologSlurmctld",
    "RebootProgram",
    "ReturnToService",
    "SLURM_CONF",
    "SLURM_VERSION",
    "SchedulerParameters",
    "SlurmUser",
    "SlurmctldLogFile",
    "SlurmctldParameters",
    "SlurmdUser",
)


def survey(  # noqa: PLR0913, PLR0917
    slurm: Slurm, store: Store, only_out: bool, canary: Canary, by_request: bool, log_needles: Sequence[str] = ()
) -> "OwnSurvey":
    nodes, reservations, config = slurm.nodes(), read_reservations(slurm), slurm.config()
    closed = {name: node for name, node in nodes.items() if node.is_out or name in reservations.fences}
    shown = {**closed, **_peers(nodes, closed)} if only_out else nodes
    if closed:
        from .closed_nodes import look_into

        of_closed = look_into(slurm, closed, reservations, config, canary, log_needles)
    else:
        of_closed = _none_closed()
    if shown:
        from .references import references

        to_compare = references(slurm, closed, config)
    else:
        to_compare = _no_references()
    state, chances, state_error = _state(store)
    return {
        "hostlist": compress(nodes),
        "nodes": [node.to_dict() for name, node in nodes.items() if name in shown],
        "fenced": list(reservations.fences),
        "reserved": {} if by_request else reservations.reserved,
        "config": _settings(config),
        **of_closed,
        **to_compare,
        "chances": chances,
        "held_jobs": _held_jobs(slurm),
        "memory": state,
        "memory_error": state_error,
        "records": records_for(store.folder, closed),
        "now": time.time(),
    }


def _none_closed() -> "ClosedNodes":
    return {"histories": {}, "history_gaps": {}, "jobs": {}, "obstacles": {}, "answering_since": {}, "sightings": []}


def _no_references() -> "References":
    return {"recent_users": {"names": {}, "nodes": {}, "partitions": {}}, "conf": None, "key_tag": None}


def _settings(config: Dict[str, str]) -> Dict[str, str]:
    """Return what the rules read of the config. From 24.05 there may be several of a hook, as in `Epilog[0]`."""
    return {key: value for key, value in config.items() if key.partition("[")[0] in _SETTINGS and value != "(null)"}


def _peers(nodes: Dict[str, Node], closed: Dict[str, Node]) -> Dict[str, Node]:
    """Return a few working nodes for each set of partitions that a closed node is in."""
    peers: Dict[Tuple[str, ...], List[Node]] = {tuple(node.partitions or []): [] for node in closed.values()}
    for name, node in nodes.items():
        if name not in closed and "not_responding" not in node.flags and not hands_off(node, {}):
            peers.get(tuple(node.partitions or []), []).append(node)
    return {node.name: node for alike in peers.values() for node in alike[:_MAX_PEERS]}


def _held_jobs(slurm: Slurm) -> List["HeldJob"]:
    """Return the jobs that Slurm itself held when their launch failed."""
    pending = slurm.jobs("--states=PENDING")
    held = [job for job in pending if re.search("requeued.held|JobHoldMaxRequeue", job.reason)]
    return [{"id": job.id, "user": job.user, "reason": redact(job.reason)} for job in held[:_MAX_HELD_JOBS]]


def _state(store: Store) -> Tuple[Optional["StateData"], Optional["ChancesData"], Optional[str]]:
    """Return the state and the chances used, or why they cannot be read."""
    try:
        return store.read().to_dict(), read_chances(store).to_dict(), None
    except (MedicError, OSError) as error:
        return None, None, str(error)
