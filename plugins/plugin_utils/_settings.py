"""The `medic_*` variables. The roles' argument specs are their one definition."""

from __future__ import annotations

import difflib
import functools
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._errors import MedicError
from ..module_utils._hostlist import expand

PREFIX = "medic_"
# Not settings: what a run publishes for the next one, and what a playbook hands to a role.
OTHER_VARIABLES = ("medic_repairs", "medic_summary", "medic_outside_inventory")
_ROLES = Path(__file__).parents[2] / "roles"
_SPEC_KEYS = ("type", "elements", "default", "choices", "required")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class Settings(SimpleNamespace):
    """Validated values, without the prefix. `given` names those that the user set."""


@functools.cache
def specs() -> dict[str, dict[str, Any]]:
    """Return the options of each role that has any."""
    files = sorted(_ROLES.glob("*/meta/argument_specs.yml"))
    options = {
        file.parts[-3]: yaml.safe_load(file.read_bytes())["argument_specs"]["main"].get("options", {}) for file in files
    }
    return {
        role: {name: spec for name, spec in found.items() if name not in OTHER_VARIABLES}
        for role, found in options.items()
    }


def setting_names() -> list[str]:
    return [name for options in specs().values() for name in options]


def load_settings(variables: Mapping[str, Any]) -> Settings:
    """Survey answers are strings, and an unanswered question is an empty one."""
    _refuse_misspellings(variables)
    spec = {name: _for_validator(option) for options in specs().values() for name, option in options.items()}
    given = {
        name: _from_survey(name, variables[name], spec[name]) for name in spec if variables.get(name) not in (None, "")
    }
    result = ArgumentSpecValidator(spec).validate(given)
    if result.error_messages:
        raise MedicError("; ".join(result.error_messages))
    values = {name.removeprefix(PREFIX): value for name, value in plain(result.validated_parameters).items()}
    values["since"] = parse_duration(values["since"])
    values["nodes"] = None if values["nodes"] is None else host_names(values["nodes"])
    values["exclude"] = host_names(values["exclude"] or "")
    for name, value in values.items():
        if spec[PREFIX + name]["type"] == "int" and value is not None and value < 0:
            raise MedicError(f"{PREFIX}{name} cannot be negative")
    return Settings(given={name.removeprefix(PREFIX) for name in given}, **values)


def parse_duration(text: str) -> int:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*([smhdw])\s*", text.lower())
    if not match:
        raise MedicError(f"medic_since is {text!r}; give a number and a unit, such as 90m, 24h or 7d")
    return int(match[1]) * _UNITS[match[2]]


def host_names(value: Any) -> set[str]:
    """Take a hostlist, or a list of them."""
    return set(expand(",".join(map(str, value)) if isinstance(value, list) else str(value)))


def plain(value: Any) -> Any:
    """Strip Ansible's wrappers, so that text is only ever text."""
    return json.loads(json.dumps(value, default=_unwrap))


def _unwrap(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _for_validator(option: dict[str, Any]) -> dict[str, Any]:
    spec = {key: option[key] for key in _SPEC_KEYS if key in option}
    if "options" in option:
        spec["options"] = {name: _for_validator(inner) for name, inner in option["options"].items()}
    return spec


def _from_survey(name: str, value: Any, spec: dict[str, Any]) -> Any:
    if isinstance(value, str) and name.endswith("_args"):  # a comma may be part of an argument
        return value.split()
    if isinstance(value, str) and spec["type"] == "list" and spec.get("elements") != "dict":
        return value.replace(",", " ").split()
    return value.strip() if isinstance(value, str) else value


def _refuse_misspellings(names: Iterable[str]) -> None:
    """A misspelt medic_exclude would widen the run."""
    known = [*setting_names(), *OTHER_VARIABLES]
    for name in names:
        meant = [] if name in known else difflib.get_close_matches(name, known, n=1, cutoff=0.9)
        if meant:
            raise MedicError(f"{name} is not a setting; did you mean {meant[0]}?")
