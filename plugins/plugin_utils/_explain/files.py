"""Finds the files of the evidence, and streams each as clean text."""

from __future__ import annotations

import bz2
import gzip
import itertools
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ...module_utils._errors import MedicError

MAX_FILES = 10_000
MAX_BYTES = 2 << 30  # unpacked
UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError)

_PIECE = 4 << 20
_LONGEST_PIECE = 128 << 20
_CODECS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open, b"BZh9": bz2.open}
_OUR_REPORT = "nodemedic.prom"


def list_files(root: Path) -> dict[str, Path]:
    """Return the files by the names that reports give them, or refuse input that is past the limits."""
    if not root.is_file() and not root.is_dir():
        raise MedicError(f"medic_evidence: there is no file or folder {root.absolute()}")
    paths = list(itertools.islice(_walk(root), MAX_FILES + 1)) if root.is_dir() else [root]
    if len(paths) > MAX_FILES:
        raise MedicError(f"medic_evidence has more than {MAX_FILES} files; name a smaller folder")
    room = MAX_BYTES
    for path in paths:
        room -= _unpacked_size(path, room)
        if room < 0:
            raise MedicError(f"medic_evidence is over {MAX_BYTES >> 20} MiB unpacked; give fewer or shorter logs")
    return {path.relative_to(root).as_posix() if root.is_dir() else path.name: path for path in paths}


def _walk(root: Path) -> Iterator[Path]:
    """An earlier run's reports quote evidence, and must not be taken for more of it."""

    def refuse(error: OSError) -> None:
        raise MedicError(f"medic_evidence: cannot list {error.filename}: {error.strerror}")

    for folder, folders, names in os.walk(root, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        ours = (_OUR_REPORT, "report.json", "report.md", "report.html") if _OUR_REPORT in names else ()
        paths = (Path(folder, name) for name in sorted(names) if name not in ours and not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _codec(path: Path) -> Callable[..., Any] | None:
    with path.open("rb") as stream:
        head = stream.read(8)
    return next((codec for magic, codec in _CODECS.items() if head.startswith(magic)), None)


def _unpacked_size(path: Path, most: int) -> int:
    size = 0
    with suppress(*UNREADABLE):  # it is named when it is read
        codec = _codec(path)
        if codec is None:
            return path.stat().st_size
        with codec(path, "rb") as stream:
            while size <= most and (block := stream.read(_PIECE)):
                size += len(block)
    return size


def read_pieces(path: Path) -> Iterator[str]:
    """Yield the text in pieces, each of which ends between two records."""
    with (_codec(path) or open)(path, "rb") as stream:
        head = stream.read(512)
        if head.startswith(b"PK\x03\x04") or head[257:262] == b"ustar":
            raise MedicError("it is an archive; unpack it first")
        while head:
            piece, head = _next_piece(stream, head)
            yield piece.decode(errors="ignore")


def _next_piece(stream: IO[bytes], head: bytes) -> tuple[bytes, bytes]:
    """An indented line goes on with a node's record or with JSON. Also return the line that is left over."""
    piece = bytearray(head + stream.read(_PIECE) + stream.readline(_LONGEST_PIECE))
    while (line := stream.readline(_PIECE)).startswith((b" ", b"\t", b"}")) and len(piece) < _LONGEST_PIECE:
        piece += line
    return bytes(piece), line
