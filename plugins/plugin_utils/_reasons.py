"""Who wrote a node's reason, and what it says. The whole text must match: admins quote Slurm's words too."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..module_utils._slurm.node import Stamp


@dataclass(frozen=True)
class Reason:
    kind: str
    pattern: str
    next_step: str
    writer: str = "SlurmUser"  # the setting that names the user whom Slurm stamps it with


@dataclass(frozen=True)
class Drain:
    """Why a node is out."""

    stamp: Stamp
    owner: str  # slurm, tool, person or unknown
    who: str
    reasons: tuple[Reason, ...] = ()  # each part, if Slurm wrote them all

    @property
    def kinds(self) -> set[str]:
        return {reason.kind for reason in self.reasons}

    @property
    def next_step(self) -> str:
        if self.owner == "slurm":
            return " ".join(dict.fromkeys(reason.next_step for reason in self.reasons))
        return "When it is fit again, run nodemedic.slurm.resume with medic_nodes set to its name."


_READ_LOG = "Read slurmd's log from the time of the drain; when the cause is mended, run nodemedic.slurm.resume."

SLURM_REASONS = (
    Reason("epilog", "Epilog error", _READ_LOG),
    Reason("prolog", "Prolog error", _READ_LOG),
    Reason("hook", "Prolog/Epilog failure", _READ_LOG),
    Reason("job_env", "Job env setup error", _READ_LOG),
    Reason("kill_task", r"(?:Kill task failed|Job step not running)(?: \(JobId=[^()]*\))?", _READ_LOG, "SlurmdUser"),
    Reason("not_responding", "Not responding", "Check that the host is up and that slurmd runs on it."),
)
TOOLS = {
    "NHC": r"NHC:.*",
    "Bright": r"Drained by CMDaemon.*",
}


def classify(stamp: Stamp, config: Mapping[str, str]) -> Drain:
    """`config` is from `scontrol show config`. Without it the author cannot be checked, and the text decides."""
    text = stamp.reason or ""
    if not text:
        return Drain(stamp, "unknown", "someone who gave no reason")
    for tool, pattern in TOOLS.items():
        if re.fullmatch(pattern, text, re.DOTALL):
            return Drain(stamp, "tool", tool)
    reasons = _slurm_parts(text)
    if not reasons:
        return Drain(stamp, "person", stamp.user or "someone")
    # An appended part restamps the whole, so only the last part's author is known.
    expected = config.get(reasons[-1].writer, "").partition("(")[0]
    if expected and stamp.user != expected:
        return Drain(stamp, "person" if stamp.user else "unknown", stamp.user or "someone")
    return Drain(stamp, "slurm", "Slurm", reasons)


def _slurm_parts(text: str) -> tuple[Reason, ...]:
    """Slurm appends with " : ", and joins registration faults with ", "."""
    for reason in SLURM_REASONS:
        match = re.match(rf"(?:{reason.pattern})(?: : (?=.)|, (?=.)|\Z)", text)
        rest = _slurm_parts(text[match.end() :]) if match and match.end() < len(text) else ()
        if match and (rest or match.end() == len(text)):
            return (reason, *rest)
    return ()
