"""The steps of the rollback playbook."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ...module_utils._hostlist import compress
from .._model.run import Run
from .host_steps import Failure, RestoreArgs, Restored
from .remote import CallError, Controller
from .requests import restore_request

Answers = Mapping[str, Restored | Failure | None]


def restore_requests(run: Run) -> dict[str, RestoreArgs]:
    settings = run.snapshot.settings
    hosts = run.snapshot.hosts.values()
    spared = {host.name for host in hosts if host.is_someone_elses and settings.nodes is None}
    if spared:
        run.notes.append(
            f"{compress(spared)}  left alone: someone else took it out; name it in medic_nodes to include it"
        )
    undone = settings.run_id or ""
    return {host.name: restore_request(host, undone, settings) for host in hosts if host.name not in spared}


def remember(run: Run, controller: Controller, answers: Answers) -> None:
    """Tell the controller which hosts were rolled back, so that the next run does not repair them again."""
    hosts = [run.snapshot.hosts[name] for name, answer in answers.items() if _has_old_files(answer)]
    if not hosts:
        return
    targets = [host.node.name if host.node else host.name for host in hosts]
    try:
        controller.state({"rolled_back": {"run_id": run.snapshot.settings.run_id or "", "targets": targets}})
    except CallError as error:
        run.errors.append(f"The controller could not note the rollback, so a later run may redo the repairs: {error}")
    else:
        run.notes.append(f"These repairs are not made again until you run state with medic_reset={compress(targets)}")


def sum_up(run: Run, answers: Answers) -> list[str]:
    """Return the summary's lines, and add the run's errors. Most hosts have nothing to undo, so a lost one is none."""
    hosts_by_line = defaultdict(list)
    statuses: set[str] = set()
    for host, answer in answers.items():
        if isinstance(answer, Failure):
            statuses.add("unreachable" if answer.unreachable else "refused")
            hosts_by_line["unreachable" if answer.unreachable else answer.why].append(host)
        for file in answer.files if isinstance(answer, Restored) else ():
            statuses.add(file["status"])
            why = f": {file['why']}" if "why" in file else ""
            hosts_by_line[f"{file['path']} {file['status']}{why}"].append(host)
    undone = run.snapshot.settings.run_id
    if "refused" in statuses:
        run.errors.append("Some files were not restored.")
    elif not statuses - {"unreachable"} and not run.errors:
        run.errors.append(f"No host that was asked has a backup from run {undone}.")
    return [
        f"nodemedic.slurm.rollback of {undone}{' (check mode)' if run.check_mode else ''}",
        *(f"  {compress(hosts)}  {line}" for line, hosts in sorted(hosts_by_line.items())),
        *(f"  {note}" for note in run.notes),
    ]


def _has_old_files(answer: Restored | Failure | None) -> bool:
    return isinstance(answer, Restored) and any(file["status"] == "restored" for file in answer.files)
