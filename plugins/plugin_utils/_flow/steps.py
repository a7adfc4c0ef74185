"""The steps that run on the controller, by the names that the roles use. Each takes in the step before it.

Ansible compiles what we import anew in every run, so what an idle run does not need is imported where it is used.
"""

# ruff: noqa: PLC0415

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .._model.plan import HostPlan
from .._model.run import Mode, Run
from .._model.variables import Variables
from .._report.terminal import show_progress
from .._report.words import count, short_hostlist
from . import admission, proof, reboot, release, survey
from .edits import with_settings
from .ending import finish, may_have_news, report_settings
from .host_steps import FOLLOW_UP, REPAIR, RESTORE, Edits
from .proof import Registered
from .remote import Controller
from .targets import Inventory
from .workspace import DISCOVERED, LEADER_WORK


@dataclass(frozen=True)
class Play:
    """What a step may ask of the play that runs it."""

    inventory: Callable[[], Inventory]
    registered: Registered
    variables: Callable[[], Variables] = dict  # The settings that the play or the role gives.


def _survey(run: Run, controller: Controller, play: Play) -> None:
    DISCOVERED.write(survey.survey(run, controller, play.inventory()))
    if run.mode is Mode.ROLLBACK:
        from .rollback import restore_requests

        RESTORE.ask(run.id, restore_requests(run))
    elif run.snapshot.hosts:
        show_progress(f"Examining {count(len(run.snapshot.hosts), 'host')}")
        LEADER_WORK.write("judge")


def _fence(run: Run, controller: Controller, _play: Play) -> None:
    admission.admit(run, controller)
    _announce(run, "Fenced", (plan for plan in run.wave if plan.fenced))
    if not run.wave:
        reboot.ask_for_reboots(run, controller)
    REPAIR.ask(run.id, {plan.host.name: _edits(plan, run) for plan in run.wave})


def _edits(plan: HostPlan, run: Run) -> Edits:
    """Return the host's edits. A host that is in the wave only to lose a leftover fence has none."""
    by_role = plan.repairs_by_role if plan.admitted else {}
    settings = run.snapshot.settings
    return Edits({role: [with_settings(one.args, run.id, settings) for one in by_role[role]] for role in by_role})


def _prove(run: Run, controller: Controller, play: Play) -> None:
    proof.take_in_repairs(run, play.registered)
    _announce(run, "Proving", (plan for plan in run.wave if plan.admitted and not plan.verdict))
    proof.prove(run, controller)
    FOLLOW_UP.ask(run.id, proof.follow_ups(run))


def _release(run: Run, controller: Controller, _play: Play) -> None:
    release.take_in_follow_ups(run, FOLLOW_UP.answers(run.id))
    wave = run.wave
    release.release(run, controller)
    _announce(run, "Did not pass:", (plan for plan in wave if plan.admitted and not plan.succeeded))
    _announce(run, "Open to users:", (plan for plan in wave if plan.succeeded and "released" in plan.times))
    if not run.waiting:
        reboot.ask_for_reboots(run, controller)
    FOLLOW_UP.ask(run.id, {})
    REPAIR.ask(run.id, {})


def _announce(run: Run, what: str, plans: Iterable[HostPlan]) -> None:
    names = [plan.name for plan in plans]
    if names and not run.check_mode:
        show_progress(f"{what} {short_hostlist(names)}")


def _note_rollback(run: Run, controller: Controller, _play: Play) -> None:
    from . import rollback

    answers = RESTORE.answers(run.id)
    rollback.remember(run, controller, answers)
    run.summary = rollback.sum_up(run, answers)


def _adjust_state(run: Run, controller: Controller, _play: Play) -> None:
    from .state import adjust

    run.summary = adjust(run, controller)


def _record(run: Run, controller: Controller, play: Play) -> None:
    finish(run)
    if may_have_news(run, settings := report_settings(run, play.variables())):
        from .recording import record

        record(run, settings, controller)


def _read_history(run: Run, controller: Controller, play: Play) -> None:
    from .history import tell_history

    run.summary = tell_history(run, controller, play.inventory())


STEPS: dict[str, Callable[[Run, Controller, Play], None]] = {
    "survey": _survey,
    "fence": _fence,
    "prove": _prove,
    "release": _release,
    "record": _record,
    "read_history": _read_history,
    "note_rollback": _note_rollback,
    "adjust_state": _adjust_state,
}
