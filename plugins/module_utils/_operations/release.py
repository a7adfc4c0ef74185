"""Lifts a run's fences, stops the causes that failed, and gives back the lease."""

from typing import TYPE_CHECKING, List, Mapping, Sequence

from .._controller.fence import read_reservations
from .._controller.release import release_all, stop_causes
from .._module import CONTROL_ARGS
from .control import Control

if TYPE_CHECKING:
    from .._controller.types import ReleaseAnswer, ReleaseArgs, ReleaseResult

_NODE = {"name": {"type": "str", "required": True}, "proven": {"type": "bool", "required": True}}
ARGUMENTS = {
    **CONTROL_ARGS,
    "nodes": {"type": "list", "elements": "dict", "required": True, "options": _NODE},
    "failed_causes": {"type": "dict", "default": {}},
    "doubted_causes": {"type": "dict", "default": {}},
    "interrupted": {"type": "list", "elements": "str", "default": []},
    "hosts": {"type": "list", "elements": "str", "default": []},
}


def perform(arguments: "ReleaseArgs", check_mode: bool) -> "ReleaseResult":
    proven = {node["name"]: node["proven"] for node in arguments["nodes"]}
    failed, doubted = arguments["failed_causes"], arguments["doubted_causes"]
    control = Control(arguments, check_mode)
    return release(control, proven, failed, doubted, arguments["interrupted"], arguments["hosts"])


def release(  # noqa: PLR0913, PLR0917
    control: Control,
    proven: Mapping[str, bool],
    failed: Mapping[str, str],
    doubted: Mapping[str, str],
    interrupted: Sequence[str] = (),
    hosts: Sequence[str] = (),
) -> "ReleaseResult":
    store = control.store
    answers: List[ReleaseAnswer]
    if control.check_mode:
        fenced = read_reservations(control.slurm).fences
        answers = [{"name": name, "lifted": name in fenced} for name in proven]
        stopped = stop_causes(store.read(), store.run_id, failed, doubted)
    else:
        with control.leased():
            stopped = sorted({*failed, *doubted})  # Doubts that cannot be counted must not go on for ever.
            with store.if_possible(), store.update() as state:
                stopped = stop_causes(state, store.run_id, failed, doubted)
                state.forget_unproven(hosts, store.run_id)
            answers = release_all(control.slurm, store, proven, interrupted)
            control.give_back_lease()
    diff = "".join(f"-fence on {answer['name']}\n" for answer in answers if answer["lifted"])
    return {
        "changed": bool(diff),
        "nodes": answers,
        "stopped_causes": stopped,
        "unrecorded": store.unrecorded,
        "diff": {"prepared": diff},
    }
