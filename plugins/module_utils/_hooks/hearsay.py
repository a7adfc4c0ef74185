"""What slurmctld and srun say of a hook that failed: on which node, but never how. Pure."""

import re
from typing import Any, Dict, Optional

from .._logs.entries import Entry

NEEDLES = (b"pilog error on ", b"failure on node", b"pilog failure on host", b"Job prolog failed")
_JOB = r"(?:(?:JobId=|job )(?P<job>\d+)\S* (?:SLUID=\S+ )?)?"
_NODE = r"(?P<node>\w[\w.-]*)"
_PATTERNS = [
    (phase, re.compile(pattern))
    for phase, pattern in (
        ("epilog", rf"{_JOB}[Ee]pilog error on {_NODE}, draining"),
        ("epilog", rf"Epilog failure on host {_NODE}, setting DOWN"),
        ("prolog", rf"Prolog (?:or job env setup )?failure on node {_NODE}, draining"),
        ("prolog", rf"Task launch for (?:StepId=)?(?P<job>\d+)\S* failed on node {_NODE}: Job prolog failed"),
    )
]


def parse_hearsay(entry: Entry) -> Optional[Dict[str, Any]]:
    for phase, pattern in _PATTERNS:
        match = pattern.search(entry.message)
        if match:
            return {"phase": phase, "job": None, **match.groupdict(), "source": entry.source, "line": entry.text}
    return None
