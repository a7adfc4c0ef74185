"""Timing, and the rows that a benchmark yields."""

import time
from collections.abc import Callable
from typing import NamedTuple

from lab.fault import expect
from lab.plays import Run


class Row(NamedTuple):
    """One comparison."""

    work: str
    value: float
    against: str
    baseline: float
    unit: str
    target: float
    remark: str = ""

    @property
    def ratio(self) -> float:
        return self.value / self.baseline

    def __str__(self) -> str:
        verdict = "" if self.ratio <= self.target else " MISSED"
        measured = f"{self.work}: {self.value:.3g} {self.unit} | {self.against}: {self.baseline:.3g} {self.unit}"
        return f"| {measured} | {self.ratio:.2f} | {self.target:g}{verdict} | {self.remark} |"


def timed(play: Callable[[], Run]) -> tuple[float, Run]:
    """Return a play's wall time, and the play, which must succeed."""
    start = time.monotonic()
    run = play()
    seconds = time.monotonic() - start
    expect(run.rc == 0, run.stdout)
    return seconds, run
