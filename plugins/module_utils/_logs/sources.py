"""Reads a time window out of log files, their rotations and the journal."""

import glob
import importlib
import os
import re
import shutil
from typing import IO, Iterable, Iterator, List, Optional, Sequence

from .._command import SYSTEM_PATH, output_of
from .entries import Entry, parse_entry
from .scan import scan, scan_with_grep

_ROTATION = re.compile(r"(?:[.-]\d[\d._-]*)?(?:\.gz|\.xz|\.bz2)?")
_CODECS = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2"}
_PROBE = 1 << 16
_WORTH_A_PROCESS = 1 << 22
_CLOCK_CHANGE = 3600  # local stamps step back by this much when summer time ends


def log_files(path: str) -> List[str]:
    """Return a log's rotations, oldest first, and then the log itself."""
    names = [name for name in glob.glob(glob.escape(path) + "*") if _ROTATION.fullmatch(name[len(path) :])]
    return sorted(filter(os.path.isfile, names), key=lambda name: (name == path, os.path.getmtime(name)))


def read_log(path: str, needles: Sequence[bytes], since: float) -> Iterator[Entry]:
    for name in log_files(path):
        if os.path.getmtime(name) < since:
            continue
        codec = _CODECS.get(os.path.splitext(name)[1])
        with (importlib.import_module(codec).open if codec else open)(name, "rb") as stream:
            if not codec:
                _seek_to(stream, since - _CLOCK_CHANGE)
            is_long = not codec and os.path.getsize(name) - stream.tell() > _WORTH_A_PROCESS
            yield from _from(since, (scan_with_grep if is_long else scan)(stream, needles, name))


def read_journal(selection: Sequence[str], needles: Sequence[bytes], since: float) -> Iterator[Entry]:
    """`selection` is journalctl's own, such as ["--unit=slurmd"]."""
    if not shutil.which("journalctl", path=SYSTEM_PATH):
        return
    argv = ["journalctl", "--quiet", "--all", "--output=short-iso", f"--since=@{max(int(since), 0)}", *selection]
    with output_of(argv) as stream:
        yield from scan(stream, needles, "journal")


def _from(since: float, entries: Iterable[Entry]) -> Iterator[Entry]:
    return (entry for entry in entries if entry.time is None or entry.time >= since)


def _seek_to(stream: IO[bytes], moment: float) -> None:
    """Bisect to a line shortly before `moment`, so that the cost follows the window and not the file."""
    low, high = 0, stream.seek(0, os.SEEK_END)
    while high - low > _PROBE:
        middle = (low + high) // 2
        found = _first_time(stream, middle)
        if found is not None and found < moment:
            low = middle
        else:
            high = middle
    stream.seek(low)
    if low:
        stream.readline(_PROBE)


def _first_time(stream: IO[bytes], offset: int) -> Optional[float]:
    stream.seek(offset)
    times = (parse_entry(line[:200].decode(errors="replace")).time for line in stream.read(_PROBE).split(b"\n")[1:])
    return next((moment for moment in times if moment is not None), None)
