"""The files through which a run's tasks speak to each other, since each task is a process of its own.

They lie in Ansible's private temporary folder, which goes when ansible-playbook exits. As variables they would be
templated again at every task, and AWX would store them with every event. Only this process's user can enter the
folder, so they can be pickles.
"""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from ansible import constants

from ...module_utils._errors import MedicError
from .._model.run import Run

Content = TypeVar("Content")
Request = TypeVar("Request")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class File(Generic[Content]):
    """One value, by its name."""

    name: str

    def write(self, content: Content) -> None:
        self._path.write_bytes(pickle.dumps(content))

    def read(self) -> Content | None:
        content: Content | None = pickle.loads(self._path.read_bytes()) if self._path.exists() else None
        return content

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)

    @property
    def _path(self) -> Path:
        return Path(constants.DEFAULT_LOCAL_TMP, f"nodemedic-{hashlib.sha256(self.name.encode()).hexdigest()[:24]}")


@dataclass(frozen=True)
class Header:
    """What every task needs to know of the run. It is small, so reading it costs the same on any cluster."""

    run_id: str
    leader: str  # The host in whose name the steps for the whole cluster run.
    controller: str = ""
    controller_address: str = ""
    compute_group: str = ""
    # The inventory's settings. One host's other value could not be obeyed, so it is refused.
    shared_variables: Mapping[str, object] = field(default_factory=dict)


HEADER: File[Header] = File("header")
DISCOVERED: File[dict[str, str]] = File("discovered")  # The address of each node that the inventory lacks.
# The leader's next work. A play without hosts costs far less than a task that is skipped.
LEADER_WORK: File[Literal["judge", "fence", "fail"] | None] = File("leader's work")
MAY_HAVE_NEWS: File[bool] = File("may have news")  # Without any, the play that tells and records is left out.
_RUN: File[Run] = File("run")


def load_header() -> Header:
    header = HEADER.read()
    if header is None:
        raise MedicError("no run has begun here: the role nodemedic.slurm.diagnose must come first")
    return header


def begin(run: Run, header: Header) -> None:
    """Make this the current run, in place of any earlier one of the same playbook."""
    HEADER.write(header)
    DISCOVERED.write({})
    LEADER_WORK.write(None)
    MAY_HAVE_NEWS.write(False)
    save_run(run)


def load_run() -> Run:
    load_header()
    run = _RUN.read()
    if run is None:
        raise MedicError("the run's state is gone from Ansible's temporary folder")
    return run


def save_run(run: Run) -> None:
    _RUN.write(run)


@dataclass(frozen=True)
class HostStep(Generic[Request, Answer]):
    """Work that a run hands to some of its hosts, and their answers.

    Each host has files of its own, named for the run. Asking removes the last answer, so none can be stale.
    """

    name: str

    def ask(self, run_id: str, requests: Mapping[str, Request]) -> None:
        """Give the step to these hosts, and take it from all others."""
        for host in self.hosts(run_id):
            self._request(run_id, host).remove()
            self._answer(run_id, host).remove()
        for host, request in requests.items():
            self._request(run_id, host).write(request)
        self._hosts(run_id).write(list(requests))

    def hosts(self, run_id: str) -> list[str]:
        return self._hosts(run_id).read() or []

    def request_for(self, run_id: str, host: str) -> Request | None:
        return self._request(run_id, host).read()

    def answer(self, run_id: str, host: str, answer: Answer) -> None:
        self._answer(run_id, host).write(answer)

    def answers(self, run_id: str) -> dict[str, Answer | None]:
        """Return the answer of each host that was asked, or None if its task never ran."""
        return {host: self._answer(run_id, host).read() for host in self.hosts(run_id)}

    def _hosts(self, run_id: str) -> File[list[str]]:
        return File(f"{run_id} {self.name}")

    def _request(self, run_id: str, host: str) -> File[Request]:
        return File(f"{run_id} {self.name} request {host}")

    def _answer(self, run_id: str, host: str) -> File[Answer]:
        return File(f"{run_id} {self.name} answer {host}")
