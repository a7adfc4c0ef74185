"""Who else writes a file: another tool, or a user."""

import os
import re
import stat
from typing import Iterator, List, Optional

_COMMENT = re.compile(rb"^[ \t]*[#;].*", re.MULTILINE)
_TOOL = re.compile(rb"ansible|puppet|\bchef\b|\bsalt(?:stack)?\b|warewulf", re.IGNORECASE)
_CLAIM = re.compile(rb"managed|generated|maintained|controlled|deployed|templated|overwrit|not edit", re.IGNORECASE)


def managed_by(content: bytes) -> Optional[str]:
    """Return the configuration tool that a comment claims the file for."""
    for comment in _COMMENT.findall(content.replace(b"\xef\xbb\xbf", b"", 1)):
        tool = _TOOL.search(comment)
        if tool and _CLAIM.search(comment):
            return tool[0].decode().title()
    return None


def other_writer(path: str, content: bytes, allow_managed: List[str]) -> Optional[str]:
    """Return why an edit of this file would not last or cannot be made, or None."""
    real = os.path.realpath(path)
    if "conf-cache" in real.split(os.sep):
        return f"{path} is in the configless cache, which slurmd rewrites; change the controller's copy"
    if os.statvfs(real if os.path.exists(real) else os.path.dirname(real)).f_flag & os.ST_RDONLY:
        return f"{path} is on a read-only mount; change it in the image or on the file server"
    if os.path.isfile(real) and os.stat(real).st_nlink > 1:
        return f"{path} has hard links, which an atomic edit would break"
    tool = managed_by(content)
    if tool and path not in allow_managed and real not in allow_managed:
        return f"{path} is managed by {tool}; change it there, or list it in medic_allow_managed"
    return None


def user_access(path: str, trusted_uid: int = 0) -> Optional[str]:
    """Return how someone other than root could change what `path` runs, or None."""
    for step in _steps(path):
        status = os.lstat(step)
        if status.st_uid not in (0, trusted_uid):
            return f"{step} belongs to uid {status.st_uid}"
        is_sticky_parent = stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_ISVTX and step != path
        if stat.S_ISLNK(status.st_mode) or is_sticky_parent:
            continue
        if status.st_mode & stat.S_IWOTH:
            return f"everyone can write {step}"
        if status.st_mode & stat.S_IWGRP and _has_acl(step):
            return f"an ACL lets others write {step}"
        if status.st_mode & stat.S_IWGRP and status.st_gid not in (0, trusted_uid):
            return f"group {status.st_gid} can write {step}"
    return None


def _steps(path: str, depth: int = 0) -> Iterator[str]:
    """Yield every folder and link on the way to a file, and the file."""
    while os.path.dirname(path) != path and depth < 40:
        if os.path.lexists(path):
            yield path
        if os.path.islink(path):
            yield from _steps(os.path.join(os.path.dirname(path), os.readlink(path)), depth + 1)
        path = os.path.dirname(path)


def _has_acl(path: str) -> bool:
    try:
        return bool(os.getxattr(path, "system.posix_acl_access"))
    except OSError:
        return False
