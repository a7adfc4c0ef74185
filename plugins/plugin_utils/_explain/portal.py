"""Finds Open OnDemand's cluster and submit files, whole or pasted between prose. Pure."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from ...module_utils._ondemand.app_file import read_submit
from ...module_utils._ondemand.cluster_file import read_cluster

Record = dict[str, Any]

_KEYS = ("v2:", "script:", "batch_connect:")
_BLOCK = re.compile(
    r"^(?P<indent>[ \t]*)(?P<key>v2|script|batch_connect):[ \t]*(?:#.*)?\n"
    r"(?:(?:(?P=indent)(?:[ \t]+\S.*|#.*|<%.*)|[ \t]*)(?:\n|\Z))*",
    re.MULTILINE,
)
_CLUSTER = re.compile(r"^[ \t]*v2:", re.MULTILINE)
_VERSION = re.compile(r"^\s*(?:ondemand[- ]+|OnDemand version: v?)(\d+\.\d+\.\d+)", re.MULTILINE)


def read_portal(source: str, text: str) -> Record:
    """Return the lists of the `ondemand` evidence that the text adds to."""
    if not any(key in text for key in _KEYS):
        return {}
    if not source.endswith((".yml", ".yaml", ".erb")):
        found = _pasted(source, text)
    elif not _CLUSTER.search(text):
        found = {"apps": list(_app(source, text))}
    elif source.endswith(".erb"):
        found = {"unrendered": [source]}
    else:
        found = {"clusters": [read_cluster(source, text)]}
    return {key: items for key, items in found.items() if items}


def read_version(text: str) -> str | None:
    """As the package manager or the portal's footer gives it. Prose also names versions that a site does not run."""
    match = _VERSION.search(text) if "ondemand" in text or "OnDemand version" in text else None
    return match[1] if match else None


def _pasted(source: str, text: str) -> Record:
    found: Record = {"clusters": [], "apps": []}
    for match in _BLOCK.finditer(text):
        block = "\n" * text.count("\n", 0, match.start()) + textwrap.dedent(match[0])  # so that line numbers hold
        if match["key"] != "v2":
            found["apps"] += _app(source, block)
        elif re.search(r"^\s+(?:job|batch_connect|metadata|login):", block, re.MULTILINE):
            cluster = read_cluster(source, block)
            for defect in cluster["defects"]:  # pasting and abridging break YAML too
                defect["certain"] &= cluster["adapter"] is not None
            found["clusters"].append(cluster)
    return found


def _app(source: str, text: str) -> Iterator[Record]:
    keys = read_submit(source, text)
    if keys:
        yield {"name": source, "clusters": [], "keys": keys}
