"""What a person can do to the controller's state: read it, pause, reset, note a rollback and lift fences."""

import time
from typing import TYPE_CHECKING, Dict, List, Tuple

from .._slurm.client import Slurm
from . import lease
from .chances import read_chances, update_chances
from .fence import fence_record, read_reservations
from .release import deleted_node, release_all
from .state import ALL, Pause, State, without_checks
from .store import Store

if TYPE_CHECKING:
    from .types import StateArgs, StateResult


def change_state(params: "StateArgs", check_mode: bool) -> "StateResult":
    store = Store(params["state_dir"], params["run_id"])
    state, undone = store.read(), _undone(store, params)
    before = state.to_dict()
    _adjust(state, params, undone)
    changed = _give_chances_back(store, params["reset"], check_mode) or state.to_dict() != before
    if changed and not check_mode:
        with store.update() as stored:
            _adjust(stored, params, undone)
        asked = {"paused": params["paused"], "note": params["note"], "reset": params["reset"], "rolled_back": undone}
        store.audit("housekeeping", **asked)
    lifted, not_lifted = _lift(store, params, check_mode) if params["lift"] else ([], {})
    after = without_checks((state if check_mode else store.read()).to_dict())
    return {
        "changed": changed or bool(lifted),
        "memory": after,
        "lifted": lifted,
        "not_lifted": not_lifted,
        "diff": {"before": without_checks(before), "after": after},
    }


def _give_chances_back(store: Store, names: List[str], check_mode: bool) -> bool:
    """Let these nodes be retried and rebooted again, and return whether any had been."""
    is_changed = bool(names) and read_chances(store).forget(names)
    if is_changed and not check_mode:
        with update_chances(store) as chances:
            chances.forget(names)
    return is_changed


def _undone(store: Store, params: "StateArgs") -> Dict[str, List[str]]:
    """Return the causes whose repair has been rolled back on each target."""
    rollback = params["rolled_back"]
    if not rollback:
        return {}
    known = store.admissions(rollback["run_id"])
    return {target: known.get(target) or [ALL] for target in rollback["targets"]}


def _adjust(state: State, params: "StateArgs", undone: Dict[str, List[str]]) -> None:
    if params["paused"] and not (state.pause and state.pause.note == params["note"]):
        state.pause = Pause(params["note"] or "", int(time.time()))
    elif params["paused"] is False:
        state.pause = None
    names = set(params["reset"])
    state.forget_attempts({attempt.target for attempt in state.attempts} if ALL in names else names)
    state.forget_doubts(names)
    state.breakers = {cause: item for cause, item in state.breakers.items() if not names & {cause, ALL}}
    kept = {name: set(causes) - names for name, causes in state.rolled_back.items() if not names & {name, ALL}}
    for name, causes in undone.items():
        kept.setdefault(name, set()).update(causes)
    state.rolled_back = {name: sorted(causes) for name, causes in kept.items() if causes}


def _lift(store: Store, params: "StateArgs", check_mode: bool) -> Tuple[List[str], Dict[str, str]]:
    """Lift fences without a proof, so that a node which had been out gets its drain back. Also say which stay."""
    slurm = Slurm(params["slurm_bin_dir"])
    names = [name for name in read_reservations(slurm).fences if name in params["lift"]]
    if check_mode or not names:
        return names, {}
    with lease.leased(store, params["lock_wait"], params["take_over"]):
        standing = [name for name in read_reservations(slurm).fences if name in names]
        nodes = {**{name: deleted_node(name) for name in standing}, **slurm.nodes(standing)}
        with store.update() as state:
            for node in nodes.values():
                state.fences[node.name] = fence_record(state, node, store.run_id, exists=True)
        answers = release_all(slurm, store, dict.fromkeys(nodes, False))
        lease.give_back(store)
    kept = {answer["name"]: answer["why"] for answer in answers if not answer["lifted"]}
    return [name for name in names if name not in kept], kept
