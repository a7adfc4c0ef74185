"""Resumes nodes behind their fences, and runs their proof jobs."""

from typing import TYPE_CHECKING, List

from .._controller import proving
from .._controller.planner import Planner
from .._controller.proof import Proof, Request
from .._controller.proof_job import Canary, Check, node_check, site_check
from .._controller.statuses import Verdict
from .._module import CANARY_ARGS, CHECK_ARGS, CONTROL_ARGS
from .control import Control

if TYPE_CHECKING:
    from .._controller.types import ProofAnswer, ProofArgs, ProofResult

_TARGET = {
    "name": {"type": "str", "required": True},
    "is_node": {"type": "bool", "default": True},
    "cpus_free": {"type": "int"},
    "jobs": {"type": "list", "elements": "str"},
    "checks": {"type": "list", "elements": "dict", "default": [], "options": CHECK_ARGS},
}
ARGUMENTS = {
    **CONTROL_ARGS,
    **CANARY_ARGS,
    "targets": {"type": "list", "elements": "dict", "required": True, "options": _TARGET},
    "timeout": {"type": "int", "default": 300},
    "proof_script": {"type": "str", "no_log": True},
}


def perform(arguments: "ProofArgs", check_mode: bool) -> "ProofResult":
    control, canary = Control(arguments, check_mode), Canary(**arguments["canary"])
    return result_of(prove(control, requests_in(arguments), canary, arguments["timeout"]))


def requests_in(arguments: "ProofArgs") -> List[Request]:
    user, script = Canary(**arguments["canary"]).user, arguments["proof_script"]
    large = [node_check(user), *([site_check(script, user, arguments["timeout"])] if script is not None else [])]
    return [
        Request(
            name=target["name"],
            is_node=target["is_node"],
            large_checks=large if target["is_node"] else [],
            checks=[Check(**check) for check in target["checks"]],
            cpus_free=target["cpus_free"],
            job_ids=target["jobs"],
        )
        for target in arguments["targets"]
    ]


def prove(control: Control, requests: List[Request], canary: Canary, timeout: int) -> List["ProofAnswer"]:
    planner = Planner(control.slurm, canary)
    proofs = [Proof(request, control.slurm, planner, timeout) for request in requests]
    if proofs and not control.check_mode:
        with control.leased():
            proving.prove(control.slurm, control.store, planner, proofs)
    return [proof.answer() for proof in proofs]


def result_of(answers: List["ProofAnswer"]) -> "ProofResult":
    tried = [answer for answer in answers if answer["verdict"] != Verdict.HELD]
    diff = "".join(f"proof of {answer['name']}: {answer['verdict']}\n" for answer in tried)
    return {"changed": bool(tried), "targets": answers, "diff": {"prepared": diff}}
