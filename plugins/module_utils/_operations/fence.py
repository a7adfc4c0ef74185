"""Admits targets within the limits, and fences their nodes."""

from typing import TYPE_CHECKING, List, cast

from .._controller.admission import Admission, Decision, Target, Terms
from .._controller.lease import LeasedError
from .._controller.proof_job import Canary
from .._controller.statuses import Status
from .._controller.store import BusyError
from .._holds import Hold, HoldCode
from .._module import BUDGET_ARGS, CANARY_ARGS, CHECK_ARGS, CONTROL_ARGS
from .control import Control

if TYPE_CHECKING:
    from .._controller.types import FenceArgs, FenceResult, LeaseData

_TARGET = {
    "name": {"type": "str", "required": True},
    "is_node": {"type": "bool", "default": True},
    "expect": {"type": "dict"},
    "causes": {"type": "list", "elements": "str"},
    "users": {"type": "list", "elements": "str"},
    "proof_optional": {"type": "bool", "default": False},
    "presumed": {"type": "dict"},
    "undo": {"type": "bool", "default": False},
    "retry": {"type": "bool", "default": False},
    "checks": {"type": "list", "elements": "dict", "options": CHECK_ARGS},
}
ARGUMENTS = {
    **CONTROL_ARGS,
    **CANARY_ARGS,
    **BUDGET_ARGS,
    "targets": {"type": "list", "elements": "dict", "required": True, "options": _TARGET},
    "proven_causes": {"type": "list", "elements": "str", "default": []},
    "by_request": {"type": "bool", "default": False},
    "holder": {"type": "str", "default": ""},
}


def perform(arguments: "FenceArgs", check_mode: bool) -> "FenceResult":
    canary = Canary(**arguments["canary"])
    terms = Terms(canary, arguments["max_nodes"], arguments["proven_causes"], arguments["by_request"])
    targets = [Target(**target) for target in arguments["targets"]]
    return fence(Control(arguments, check_mode), targets, terms, arguments["holder"])


def fence(control: Control, targets: List[Target], terms: Terms, holder: str = "") -> "FenceResult":
    error, rival = None, None
    try:
        admission = _admit(control, targets, terms, holder)
        decisions, error = admission.decisions, admission.error
    except BusyError as busy:
        rival = cast("LeaseData", busy.lease._asdict()) if isinstance(busy, LeasedError) else None
        hold = Hold(HoldCode.LOCKED, str(busy), "Run again when it has ended.", 60)
        decisions = {target.name: Decision(Status.HELD, hold=hold) for target in targets}
    answers = [decisions[target.name].answer(target.name) for target in targets]
    diff = "".join(f"+fence on {answer['name']}\n" for answer in answers if answer["fenced"])
    return {"changed": bool(diff), "targets": answers, "locked_by": rival, "error": error, "diff": {"prepared": diff}}


def _admit(control: Control, targets: List[Target], terms: Terms, holder: str) -> Admission:
    if control.check_mode:
        admission = Admission(control.slurm, control.store, terms, targets)
        admission.decide()
        return admission
    with control.leased(holder):
        has_work = False
        try:
            admission = Admission(control.slurm, control.store, terms, targets)
            admission.decide()
            admission.carry_out()
            has_work = any(item.fenced or item.status is Status.ADMITTED for item in admission.decisions.values())
        finally:
            if not has_work:
                control.give_back_lease()
    return admission
