"""The part of the survey that is only about nodes which are out or fenced."""

from typing import TYPE_CHECKING, Dict, Sequence

from .._slurm.client import Record, Slurm
from .._slurm.node import Node
from .._startup.controller import logged_of
from .answering import answering_since
from .eligibility import hands_off
from .history import histories
from .planner import Planner
from .proof_job import Canary
from .reservations import Reservations

if TYPE_CHECKING:
    from .types import ClosedNodes


def look_into(  # noqa: PLR0913, PLR0917
    slurm: Slurm,
    closed: Dict[str, Node],
    reservations: Reservations,
    config: Record,
    canary: Canary,
    log_needles: Sequence[str],
) -> "ClosedNodes":
    jobs, planner = slurm.jobs_on(closed), Planner(slurm, canary, config)
    awake = [node for node in closed.values() if not hands_off(node, {}, maintenance_ok=True)]
    obstacles = {node.name: planner.obstacle(node, jobs[node.name], reservations) for node in awake}
    earlier, gaps = histories(slurm, closed.values(), config)
    return {
        "histories": earlier,
        "history_gaps": gaps,
        "jobs": {name: [job.id for job in found] for name, found in jobs.items()},
        "obstacles": {name: hold.to_dict() for name, hold in obstacles.items() if hold},
        "answering_since": answering_since(closed.values(), config.get("SlurmctldLogFile")),
        "sightings": logged_of(closed.values(), log_needles, config),
    }
