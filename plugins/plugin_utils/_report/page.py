"""report.html: one file that draws itself from the report, and may load and run nothing else."""

from __future__ import annotations

import base64
import hashlib
import json
from pathlib import Path
from string import Template

from ...module_utils._hostlist import expand
from .model import Report
from .summary import headline

_PARTS = Path(__file__).parent


def render_page(report: Report) -> str:
    page, style, script = ((_PARTS / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))
    names = {key: expand(report["cluster"][key]) for key in ("hostlist", "examined")}
    data = {**report, "headline": headline(report), "all": names["hostlist"], "examined": names["examined"]}
    return Template(page).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
