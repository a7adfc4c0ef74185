"""Performs an operation by its name. Each is imported only if asked for: compiling it is the main cost."""

from types import ModuleType
from typing import Mapping

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._errors import MedicError


def _fence() -> ModuleType:
    from . import fence

    return fence


def _prove() -> ModuleType:
    from . import prove

    return prove


def _release() -> ModuleType:
    from . import release

    return release


def _record() -> ModuleType:
    from . import record

    return record


OPERATIONS = {"fence": _fence, "prove": _prove, "release": _release, "record": _record}


def perform(name: str, arguments: Mapping[str, object], check_mode: bool) -> Mapping[str, object]:
    operation = OPERATIONS[name]()
    checked = ArgumentSpecValidator(operation.ARGUMENTS).validate(arguments)
    if checked.error_messages:
        raise MedicError("; ".join(checked.error_messages))
    result: Mapping[str, object] = operation.perform(checked.validated_parameters, check_mode)
    return result
