"""Writes the pages of the manual that are made from the code: `make docs`."""

import json
import re
from collections.abc import Iterable
from typing import Any

from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.variables import SPECS
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects.registry import CAUSES
from lab import checkout

_MADE = "<!-- `make docs` writes this page from {}. -->"
_CAUSES = "Only a `confirmed` finding is repaired. A cause with no repair is reported with its advice."
_VARIABLES = """\
These hold for the whole cluster. Set them with `-e` or as group variables; if two hosts disagree, nothing is changed.
An empty string counts as unset, as from an AWX survey.

A bad value fails the run, and so does any other name that begins with `medic_`. A playbook or role that cannot obey a
setting which narrows a run refuses to start, and says which one to unset.

| Other name | What it is |
| --- | --- |
| `medic_node_name` | A host variable: the NodeName of a host whose name and address match no node. |
| `medic_repairs` | The edits for a `fix_*` role that is used alone. It is not `medic_repair`. |
| `medic_findings` | What the `diagnose` role found, as in report.json. |
| `medic_summary` | The totals that the `report` role publishes for a workflow. |"""
_FIRST_ROLES = ("diagnose", "resume", "report")


def pages() -> dict[str, str]:
    """Return each page's text by its name in docs/."""
    return {"causes.md": _causes(), "variables.md": _variables()}


def _causes() -> str:
    parts = [
        "# Causes",
        _MADE.format("plugins/plugin_utils/_subjects"),
        _CAUSES,
        _table(
            ("Cause", "What it is", "Repair"),
            ((f"[`{c.id}`](#{c.id})", c.explanation, c.repair) for c in CAUSES.values()),
        ),
    ]
    for cause in CAUSES.values():
        parts += [f"## {cause.id}", f"- **Evidence:** {_text(cause.evidence)}\n- **Advice:** {_text(cause.advice)}"]
    return "\n\n".join(parts) + "\n"


def _variables() -> str:
    parts = [
        "# Variables",
        _MADE.format("the roles' argument specs"),
        _VARIABLES,
    ]
    listed: set[str] = set()
    for role in dict.fromkeys([*_FIRST_ROLES, *SPECS]):
        own = {name: spec for name, spec in SPECS[role].items() if name not in listed}
        listed.update(own)
        rows = [(f"`{name}`", _default(spec), _meaning(spec)) for name, spec in own.items()]
        parts += [f"## Role `{role}`", _table(("Variable", "Default", "Meaning"), rows)] if rows else []
    return "\n\n".join(parts) + "\n"


def _default(spec: dict[str, Any]) -> str:
    value = spec.get("default")
    return "" if value in (None, [], {}) else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _meaning(spec: dict[str, Any]) -> str:
    said = spec["description"]
    parts = [said] if isinstance(said, str) else [*said]
    parts += [f"One of {', '.join(f'V({choice})' for choice in spec['choices'])}."] if "choices" in spec else []
    parts += [f"<br>C({name}): {_meaning(inner)}" for name, inner in spec.get("options", {}).items()]
    return re.sub(r"\b[COVM]\(([^)]*)\)", r"`\1`", " ".join(parts))


def _table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [head, ("---",) * len(head), *(tuple(_text(cell).replace("|", "\\|") for cell in row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _text(text: str) -> str:
    """Keep a glob's star, outside code, from becoming emphasis."""
    return re.sub(r"(`[^`]*`)|\*", lambda match: match[1] or "\\*", text)


if __name__ == "__main__":
    for page, content in pages().items():
        (checkout.ROOT / "docs" / page).write_text(content)
