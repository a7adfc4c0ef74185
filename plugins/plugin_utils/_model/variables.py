"""Turns Ansible variables into Settings, or refuses them. A setting that is passed over could widen a run."""

from __future__ import annotations

import difflib
import hashlib
import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import SafeLoader

from ...module_utils._errors import MedicError
from ...module_utils._hostlist import expand
from .settings import HookSource, Settings
from .text import plain

Variables = Mapping[str, Any]  # Whatever Ansible hands over. Nothing in it has been checked.
OptionSpec = dict[str, Any]  # One option, in Ansible's format for argument specs.
ReadFile = Callable[[str], tuple[str, bytes]]  # It finds a file as Ansible does, and gives its path and content.

PREFIX = "medic_"
# These are no settings of the cluster: a run publishes them, a fix role takes them, or they belong to one host.
OTHER_VARIABLES = ("medic_summary", "medic_findings", "medic_repairs", "medic_node_name")
_ROLES = Path(__file__).parents[3] / "roles"
_SPEC_KEYS = ("type", "elements", "default", "choices", "required")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def _read_specs() -> dict[str, dict[str, OptionSpec]]:
    found = {}
    for file in sorted(_ROLES.glob("*/meta/argument_specs.yml")):
        options = yaml.load(file.read_bytes(), SafeLoader)["argument_specs"]["main"].get("options", {})
        found[file.parts[-3]] = {name: spec for name, spec in options.items() if name not in OTHER_VARIABLES}
    return found


# The settings that each role takes. They are read once, at import, and not again in each host's worker.
SPECS = _read_specs()


def setting_names() -> list[str]:
    return list(dict.fromkeys(name for options in SPECS.values() for name in options))


def load_settings(variables: Variables, read_file: ReadFile | None = None) -> Settings:
    """Return the settings. An empty string counts as unset, since that is how a survey sends no answer.

    Without `read_file`, the settings that name files on the control node are left empty.
    """
    refuse_unknown(variables)
    spec = {name: _for_validator(option) for options in SPECS.values() for name, option in options.items()}
    given = {name: _from_survey(name, variables[name], spec[name]) for name in spec if is_given(variables.get(name))}
    result = ArgumentSpecValidator(spec).validate(given)
    if result.error_messages:
        raise MedicError("; ".join(result.error_messages))
    values = {name.removeprefix(PREFIX): value for name, value in plain(result.validated_parameters).items()}
    for name, value in values.items():
        if spec[PREFIX + name]["type"] == "int" and value is not None and value < 0:
            raise MedicError(f"{PREFIX}{name} cannot be negative")
    if values["notify_url"] and not is_webhook(values["notify_url"]):
        raise MedicError("medic_notify_url must be one address that begins with https:// or http://")
    values["since"] = parse_duration(values["since"])
    if values["nodes"] is not None:
        values["nodes"] = host_names(values["nodes"], "medic_nodes")
    for name in ("exclude", "reset", "lift"):
        values[name] = host_names([] if values[name] is None else values[name], PREFIX + name)
    if values["proposed"] is not None:
        values["proposed"] = {cause: host_names(hosts, "medic_proposed") for cause, hosts in values["proposed"].items()}
    if values["required_mounts"] is not None:
        values["required_mounts"] = list(map(_mount_point, values["required_mounts"]))
    sources = values["hook_sources"]
    values["hook_sources"] = {path: _hook_source(name, read_file) for path, name in sources.items() if read_file}
    script = values["proof_script"]
    values["proof_script"] = _proof_script(script, read_file) if script and read_file else None
    return Settings(given=frozenset(name.removeprefix(PREFIX) for name in given), **values)


def rendered(variables: Variables, render: Callable[[object], object]) -> Variables:
    """Return a task's `medic_*` variables as plain values."""
    return {name: plain(render(variables[name])) for name in variables if name.startswith(PREFIX)}


def option_default(name: str) -> str:
    return next(str(options[name]["default"]) for options in SPECS.values() if name in options)


def is_webhook(url: str) -> bool:
    return bool(re.fullmatch(r"(?i:https?)://[!-~]+", url))


def is_given(value: object) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None


def refuse_unknown(variables: Variables) -> None:
    """Refuse a `medic_*` name that nothing reads, and a medic_repairs that was meant to be medic_repair."""
    known = [*setting_names(), *OTHER_VARIABLES]
    for name in variables:
        if name.startswith(PREFIX) and name not in known:
            meant = difflib.get_close_matches(name, known, n=1, cutoff=0.75)
            hint = f"did you mean {meant[0]}?" if meant else "docs/variables.md lists them."
            raise MedicError(f"{name} is not a setting; {hint}")
    edits = variables.get("medic_repairs", [{}])
    if not (edits and isinstance(edits, list) and all(isinstance(edit, Mapping) for edit in edits)):
        raise MedicError("medic_repairs is the list of edits for a fix role; did you mean medic_repair?")


def parse_duration(text: str) -> int:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*([smhdw])\s*", text.lower())
    if not match:
        raise MedicError(f"medic_since is {text!r}; give a number and a unit, such as 90m, 24h or 7d")
    return int(match[1]) * _UNITS[match[2]]


def host_names(value: object, name: str) -> set[str]:
    """Return the names in a hostlist, or in a list of them. `name` says whose value it is."""
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, (str, int)) and not isinstance(item, bool) for item in items):
        raise MedicError(f"{name} must be a hostlist such as c[01-04], or a list of them")
    return set(expand(",".join(map(str, items))))


def _mount_point(text: str) -> str:
    if not text.strip().startswith("/"):
        raise MedicError(f"medic_required_mounts has {text!r}, which is no absolute path")
    return "/" + posixpath.normpath(text.strip()).lstrip("/")


def _hook_source(name: str, read_file: ReadFile) -> HookSource:
    path, text = _read_text("medic_hook_sources", name, read_file)
    return HookSource(path, hashlib.sha256(text.encode()).hexdigest())


def _proof_script(name: str, read_file: ReadFile) -> str:
    """Return the script's text as sbatch takes it, wherever it was saved."""
    text = _read_text("medic_proof_script", name, read_file)[1].lstrip("\ufeff").replace("\r\n", "\n").lstrip()
    if not text.startswith("#!"):
        raise MedicError(f"medic_proof_script: {name} must begin with a line such as #!/bin/bash")
    return text


def _read_text(setting: str, name: str, read_file: ReadFile) -> tuple[str, str]:
    try:
        path, content = read_file(name)
        return path, content.decode()
    except (AnsibleError, UnicodeDecodeError) as error:
        raise MedicError(f"{setting}: {name} is not a readable text file on the control node") from error


def _for_validator(option: OptionSpec) -> OptionSpec:
    spec = {key: option[key] for key in _SPEC_KEYS if key in option}
    if "options" in option:
        spec["options"] = {name: _for_validator(inner) for name, inner in option["options"].items()}
    return spec


def _from_survey(name: str, value: object, spec: OptionSpec) -> object:
    """Return the value as the validator wants it. A survey's answer is always one string."""
    if spec["type"] == "list" and isinstance(value, Mapping):
        raise MedicError(f"{name} must be a list, but is a mapping; begin each item with a dash")
    takes_text = spec["type"] == "list" and spec.get("elements") != "dict"
    if takes_text and isinstance(value, list) and any(isinstance(item, (Mapping, list)) for item in value):
        raise MedicError(f"{name} must be a list of plain text; quote an item that has a colon")
    if not isinstance(value, str):
        return value
    if name.endswith("_args"):  # A comma may be part of an argument.
        return value.split()
    if name.endswith("_messages"):  # A message has spaces and commas.
        return [line.strip() for line in value.splitlines() if line.strip()]
    return value.replace(",", " ").split() if takes_text else value.strip()
