"""Fences, proves and releases in one call, for nodes that a person names."""

from typing import TYPE_CHECKING, Dict, List, cast

from .._controller.admission import Target, Terms
from .._controller.fence import read_reservations
from .._controller.proof import Request
from .._controller.proof_job import Canary
from .._controller.statuses import Status, Verdict
from .._holds import Hold
from .._slurm.node import Node
from .control import Control
from .fence import fence
from .prove import prove, requests_in, result_of
from .release import release

if TYPE_CHECKING:
    from .._controller.types import HoldData, ProofAnswer, ProofArgs, ProofResult, ReleaseAnswer


def perform(arguments: "ProofArgs", check_mode: bool) -> "ProofResult":
    terms = Terms(Canary(**arguments["canary"]), arguments["max_nodes"], proven_causes=[], by_request=True)
    return result_of(_resume(Control(arguments, check_mode), requests_in(arguments), terms, arguments["timeout"]))


def _resume(control: Control, requests: List[Request], terms: Terms, timeout: int) -> List["ProofAnswer"]:
    """Return no answer for a node that is in service and unfenced, since it needs nothing."""
    closed = {name for name, node in control.slurm.nodes().items() if node.is_out}
    closed.update(read_reservations(control.slurm).fences)
    for name in {request.name for request in requests} - closed:
        control.slurm.node(name)  # This refuses a name that Slurm does not know.
    wanted = {request.name: request for request in requests if request.name in closed}
    if not wanted:
        return []
    users = [check.user for request in wanted.values() for check in request.checks if check.user]
    fences = fence(control, [Target(name, users=users) for name in wanted], terms)["targets"]
    held = {item["name"]: cast("HoldData", item) for item in fences if item["status"] != Status.ADMITTED}
    proven = {item["name"]: False for item in fences if item["fenced"]}
    try:
        answers = prove(control, [wanted[name] for name in wanted if name not in held], terms.canary, timeout)
        proven.update({answer["name"]: answer["verdict"] == Verdict.PASSED for answer in answers})
    finally:
        ends = {end["name"]: end for end in release(control, proven, {}, {})["nodes"]} if proven else {}
    answers += [_held(name, Hold.from_dict(hold)) for name, hold in held.items()]
    return [_after_release(answer, ends) for answer in answers]


def _held(name: str, hold: Hold) -> "ProofAnswer":
    verdict, data = Verdict.HELD.value, hold.to_dict()
    return {"name": name, "verdict": verdict, "why": hold.why, "hold": data, "jobs": [], "skipped": {}, "node": None}


def _after_release(answer: "ProofAnswer", ends: Dict[str, "ReleaseAnswer"]) -> "ProofAnswer":
    """Return the answer with what the release saw and did, which is the last word on the node."""
    end = ends.get(answer["name"])
    if end is None:
        return answer
    answer = {**answer, "node": end.get("node", answer["node"]), "lifted": end["lifted"]}
    node = Node.from_dict(end["node"]) if "node" in end else None
    if "why" in end:
        answer["why"] += f"; its fence stays up ({end['why']})"
    elif node and node.is_out and answer["verdict"] == Verdict.PASSED:
        answer["verdict"], answer["why"] = Verdict.OUT.value, f"it went out of service during the proof: {node.reason}"
    return answer
