"""How a step calls a module on a host, and what it gets when that fails."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any, cast

from ...module_utils._controller import types
from ...module_utils._records.types import HistoryData, RecordsArgs, Told
from ...module_utils._redact import redact
from .._model.run import Run

ModuleResult = Mapping[str, Any]  # As Ansible hands it over. Each caller narrows it to the module's own type.
# It takes a module's name, its arguments and a deadline in seconds, and raises CallError if the module fails.
Call = Callable[[str, Mapping[str, object], int], ModuleResult]

_OPERATION = "nodemedic.slurm.controller_operation"
_SURVEY_SECONDS = 400
_RECORD_SECONDS = 180
_WORK_SECONDS = 900


class CallError(Exception):
    """A module gave no answer. The message has its secrets masked."""

    def __init__(self, result: ModuleResult) -> None:
        super().__init__(failure_of(result))
        self.result = result


def failure_of(result: ModuleResult) -> str:
    """Return why a task gave no result."""
    said = result.get("msg") or result.get("module_stderr") or "it gave no result"
    if str(said).startswith("MODULE FAILURE") and (result.get("module_stderr") or result.get("module_stdout")):
        said = result.get("module_stderr") or result.get("module_stdout")
    return redact(" ".join(str(said).split()))[-500:]


def clock_offset(its_clock: float, asked: float) -> list[float]:
    """Return the least and the most by which a host is ahead of us. It read its clock between `asked` and now."""
    return [its_clock - time.time(), its_clock - asked]


class Controller:
    """The controller's modules, with their types."""

    def __init__(self, call: Call, run: Run) -> None:
        settings = run.snapshot.settings
        self._call = call
        self._places: types.SurveyArgs = {"slurm_bin_dir": settings.slurm_bin_dir, "state_dir": settings.state_dir}
        self._run_id = run.id
        self._lock_wait = settings.lock_wait

    def survey(self, arguments: types.SurveyArgs) -> types.Survey:
        asked = time.time()
        result = self._call("nodemedic.slurm.cluster_info", {**self._places, **arguments}, _SURVEY_SECONDS)
        survey: types.Survey = result["cluster"]
        survey["clock_offset"] = clock_offset(survey["now"], asked)
        return survey

    def fence(self, arguments: types.FenceArgs) -> types.FenceResult:
        return cast("types.FenceResult", self._operate("fence", arguments))

    def prove(self, arguments: types.ProofArgs, seconds: int) -> types.ProofResult:
        """`seconds` is how long its jobs may take in all."""
        return cast("types.ProofResult", self._operate("prove", arguments, seconds))

    def release(self, arguments: types.ReleaseArgs) -> types.ReleaseResult:
        return cast("types.ReleaseResult", self._operate("release", arguments))

    def reboot(self, arguments: types.RebootArgs) -> types.RebootResult:
        return cast("types.RebootResult", self._change("node_reboot", arguments))

    def state(self, arguments: types.StateArgs) -> types.StateResult:
        return cast("types.StateResult", self._change("memory", arguments))

    def records(self, arguments: RecordsArgs) -> dict[str, dict[str, Told]]:
        """Add to the records, and return what was told."""
        whole = {"operation": "record", "arguments": {"state_dir": self._places["state_dir"], **arguments}}
        told: dict[str, dict[str, Told]] = self._call(_OPERATION, whole, _RECORD_SECONDS)["told"]
        return told

    def history(self, seconds: int) -> HistoryData:
        whole = {**self._places, "seconds": seconds}
        data: HistoryData = self._call("nodemedic.slurm.history_info", whole, _SURVEY_SECONDS)["history"]
        return data

    def _change(self, module: str, arguments: Mapping[str, object]) -> ModuleResult:
        """Call a module that takes the controller's lock."""
        return self._call(f"nodemedic.slurm.{module}", self._for_lock(arguments), self._lock_wait + _WORK_SECONDS)

    def _operate(self, operation: str, arguments: Mapping[str, object], seconds: int = 0) -> ModuleResult:
        whole = {"operation": operation, "arguments": self._for_lock(arguments)}
        return self._call(_OPERATION, whole, self._lock_wait + seconds + _WORK_SECONDS)

    def _for_lock(self, arguments: Mapping[str, object]) -> Mapping[str, object]:
        return {**self._places, "run_id": self._run_id, "lock_wait": self._lock_wait, **arguments}
