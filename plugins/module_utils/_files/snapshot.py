"""A file's content, mode and owner at one moment."""

import hashlib
import os
import stat
from typing import NamedTuple, Optional

from .._errors import MedicError
from .atomic import write_atomically

MAX_SIZE = 1 << 20


class Snapshot(NamedTuple):
    content: bytes
    mode: int
    uid: int = 0
    gid: int = 0

    @property
    def fingerprint(self) -> str:
        return f"{hashlib.sha256(self.content).hexdigest()}:{self.mode:o}:{self.uid}:{self.gid}"


def read_snapshot(path: str) -> Optional[Snapshot]:
    """Return None where there is no file."""
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_SIZE:
        raise MedicError(f"{path} is not a regular file of at most {MAX_SIZE >> 20} MiB")
    with open(path, "rb") as file:
        return Snapshot(file.read(), stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid)


def put_snapshot(path: str, snapshot: Optional[Snapshot]) -> None:
    if snapshot is None:
        os.unlink(os.path.realpath(path))
    else:
        write_atomically(path, snapshot.content, snapshot.mode, (snapshot.uid, snapshot.gid))
