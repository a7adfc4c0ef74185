"""Writes that are whole or absent, even if the disk fills or the power fails."""

import contextlib
import os
import stat
import tempfile
from typing import List, Optional, Tuple, Union

from .._errors import MedicError

_CONTENT_SIGNATURES = ("security.ima", "security.evm")


def write_atomically(path: str, content: bytes, mode: int, owner: Optional[Tuple[int, int]] = None) -> None:
    """Replace the file that `path` leads to, keeping its owner, ACL and SELinux label.

    AnsibleModule.atomic_move neither syncs nor keeps an ACL, and cannot set the mode in the same step.
    """
    path = os.path.realpath(path)
    # The dot keeps the draft out of a hook glob and of conf.d.
    descriptor, draft = tempfile.mkstemp(prefix=".nodemedic-", dir=os.path.dirname(path))
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if os.path.exists(path):
                _copy_attributes(path, descriptor)
            if owner:
                os.fchown(descriptor, *owner)
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(draft, path)
    except OSError as error:
        os.unlink(draft)
        raise MedicError(f"cannot write {path}, which is unchanged: {error.strerror}") from error
    _sync_folder(os.path.dirname(path))


def private_folder(path: str) -> str:
    """Create a folder that only we can enter, and refuse one that others could have filled."""
    os.makedirs(path, mode=0o700, exist_ok=True)
    status = os.stat(path)
    if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise MedicError(f"{path} holds state, so it must belong to uid {os.geteuid()} and be writable by no other")
    return path


def _copy_attributes(path: str, descriptor: int) -> None:
    old, new = os.stat(path), os.fstat(descriptor)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        os.fchown(descriptor, old.st_uid, old.st_gid)
    for name in _attribute_names(path):
        value = os.getxattr(path, name)
        if name not in _attribute_names(descriptor) or os.getxattr(descriptor, name) != value:
            os.setxattr(descriptor, name, value)


def _attribute_names(file: Union[str, int]) -> List[str]:
    try:
        names = os.listxattr(file)
    except OSError:  # the file system has none
        return []
    return [name for name in names if name not in _CONTENT_SIGNATURES]


def _sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    with contextlib.suppress(OSError):  # some network file systems refuse
        os.fsync(descriptor)
    os.close(descriptor)
