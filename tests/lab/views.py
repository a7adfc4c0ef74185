"""What scontrol says, read without the collection's parsers so that a test does not share their mistakes."""

import re
from dataclasses import dataclass

_ENDED = ("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "TIMEOUT")


@dataclass(frozen=True)
class NodeView:
    """A node's state, as in `IDLE+DRAIN`, and the first line of its reason with the `[user@time]` stamp."""

    state: str
    reason_line: str | None

    @classmethod
    def parse(cls, text: str) -> "NodeView":
        """Read `scontrol show node` for one node."""
        reason = re.search(r"^   Reason=(.*)$", text, re.MULTILINE)
        return cls(re.findall(r"^   State=(\S+)", text, re.MULTILINE)[0], reason[1] if reason else None)

    @property
    def drained(self) -> bool:
        """Whether the node has the DRAIN flag."""
        return "DRAIN" in self.state.split("+")

    @property
    def reason(self) -> str | None:
        """The reason without its stamp. Slurm 24.11 keeps it on a resumed node until the next job."""
        return self.reason_line and re.sub(r" \[[^][@]*@[^][]*\]$", "", self.reason_line)


def field(text: str, key: str) -> str:
    """Return the first value of a key in scontrol's output."""
    values: list[str] = re.findall(rf"(?:^|\s){key}=(\S*)", text)
    return values[0]


def job_is_over(text: str) -> bool:
    """Say from `scontrol show job` whether a job has ended, Epilog included, or was put back in the queue."""
    state = field(text, "JobState")
    return state in _ENDED or (state in {"PENDING", "REQUEUE_HOLD"} and field(text, "Restarts") != "0")
