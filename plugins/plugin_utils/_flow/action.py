"""What the action plugins share."""

from __future__ import annotations

import gc
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ...module_utils._errors import MedicError
from .._model.variables import Variables, rendered
from .remote import CallError, ModuleResult, clock_offset

TaskResult = dict[str, Any]  # In Ansible's own format.


class StepAction(ActionBase):
    """One step of a run. A MedicError fails its task with the cause alone."""

    ARGUMENTS: ClassVar[Mapping[str, Mapping[str, object]]] = {}

    def run(self, tmp: None = None, task_vars: Variables | None = None) -> TaskResult:
        # Packing a module makes many objects, and each collection would copy all that this worker shares with Ansible.
        gc.freeze()
        self.result: TaskResult = {**super().run(tmp, task_vars), "changed": False}
        self.variables: Variables = task_vars or {}
        _validation, arguments = self.validate_argument_spec(self.ARGUMENTS)
        try:
            own = self.perform(arguments)
        except MedicError as error:
            own = {"failed": True, "msg": str(error)}
        return {**self.result, **own}

    def perform(self, arguments: Variables) -> TaskResult:
        raise NotImplementedError

    def own_variables(self) -> Variables:
        return rendered(self.variables, self._templar.template)


class LocalAction(StepAction):
    """A step that connects to nothing."""

    _requires_connection = False


class RemoteAction(StepAction):
    """A step that calls modules on its host. Their results stay out of the task's, where AWX would store them."""

    def call(self, module: str, arguments: Mapping[str, object], seconds: int) -> ModuleResult:
        """Return the module's result, or raise CallError. A lost host is so the step's business, not the play's."""
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            with _deadline(seconds):
                result: TaskResult = self._execute_module(module, given, task_vars=self.variables)
        except AnsibleError as error:
            lost = isinstance(error, AnsibleConnectionFailure)
            raise CallError({"msg": str(error), "unreachable": lost}) from None
        except _TooLate:
            raise CallError({"msg": f"it gave no answer in {seconds} s"}) from None
        if "ansible_facts" in result:  # This is the interpreter that Ansible found, which the next task need not seek.
            self.result["ansible_facts"] = result["ansible_facts"]
        if result.get("failed"):
            raise CallError(result)
        # A command always says that it changed something, and ours only look.
        self.result["changed"] |= bool(result.get("changed")) and module.startswith("nodemedic.")
        return result


class TimedAction(ActionBase):
    """Runs the module of the action's name, and sets the host's clock beside the control node's."""

    KEY: ClassVar[str]  # The part of the result that holds `now`.

    def run(self, tmp: None = None, task_vars: Variables | None = None) -> TaskResult:
        asked = time.time()
        result: TaskResult = {**super().run(tmp, task_vars), **self._execute_module(task_vars=task_vars)}
        if self.KEY in result:
            result[self.KEY]["clock_offset"] = clock_offset(result[self.KEY]["now"], asked)
        return result


class _TooLate(BaseException):
    """It is no Exception, since a connection plugin would take that as a reason to try again."""


@contextmanager
def _deadline(seconds: int) -> Iterator[None]:
    def interrupt(_signal: int, _frame: object) -> None:
        raise _TooLate

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
