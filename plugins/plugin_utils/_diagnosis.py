"""Runs the rules. Each module in `_rules` may define any of these, and is found without being listed.

- Causes, as constants.
- `request(host, site)`: the subjects to collect on a host, each with its options.
- `examine(host, site)`: the findings on one host.
- `compare(site)`: the findings that take several hosts to see.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from ..module_utils._redact import redact
from . import _rules
from ._findings import Cause, Evidence, Finding
from ._rules.unknowns import EVIDENCE_MISSING
from ._site import Host, Site


@functools.cache
def rule_modules() -> list[ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(_rules.__path__))
    return [importlib.import_module(f"{_rules.__name__}.{name}") for name in names]


@functools.cache
def causes() -> dict[str, Cause]:
    return {value.id: value for module in rule_modules() for value in vars(module).values() if isinstance(value, Cause)}


def subjects_for(host: Host, site: Site) -> dict[str, Any]:
    return {subject: options for request in _all("request") for subject, options in request(host, site).items()}


def diagnose(site: Site) -> list[Finding]:
    findings = [found for host in site.hosts.values() for found in _examine(host, site)]
    findings += [found for compare in _all("compare") for found in compare(site)]
    return sorted(findings, key=lambda finding: finding.host)


def _examine(host: Host, site: Site) -> Iterator[Finding]:
    """Evidence that trips a rule holds its own host, and no other."""
    for examine in _all("examine"):
        try:
            yield from examine(host, site)
        except Exception as error:  # noqa: BLE001
            said = redact(f"{examine.__module__.rpartition('.')[2]}: {error!r}")[:300]
            advice = "This is a fault in nodemedic.slurm; please report it."
            yield EVIDENCE_MISSING.on(host, f"A rule failed: {said}", [Evidence("rules", said)], advice=advice)


@functools.cache
def _all(name: str) -> list[Callable[..., Any]]:
    return [getattr(module, name) for module in rule_modules() if hasattr(module, name)]
