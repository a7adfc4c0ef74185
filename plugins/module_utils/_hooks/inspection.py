"""Describes one hook file. Its content never leaves the host: hooks often hold tokens."""

import glob
import hashlib
import os
import re
import stat
import zlib
from typing import Any, Dict, List

from .._files.ownership import other_writer, user_access
from .._files.snapshot import MAX_SIZE
from . import script
from .syntax import interpreter_path, syntax_error

_MAX_LINES = 500
_JOB_USER = re.compile(rb"SLURM_(?:JOB_(?:USER|UID|GID)|UID)|\bsqueue\b|\bshow +job")
_OTHER_FILE = re.compile(
    rb"(?:^|[;&|(){!`]|\b(?:if|then|do|else)\b)[ \t]*(?:source|\.)[ \t]|\brun-parts\b|log\.d\b", re.MULTILINE
)


def inspect_hook(path: str, pattern: str, options: Dict[str, Any], slurm_uid: int) -> Dict[str, Any]:
    is_glob = glob.has_magic(pattern)
    facts: Dict[str, Any] = {"path": path, "globbed": is_glob, "stray": is_glob and script.is_stray(path)}
    facts["changed"] = _last_change(path)
    if not os.path.exists(path):
        folder = os.path.dirname(os.path.realpath(path))
        writer = other_writer(path, b"", []) if os.path.isdir(folder) else f"{folder} does not exist"
        return {**facts, "defects": ["missing"], "other_writer": writer, "user_access": user_access(path)}
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        return {**facts, "defects": ["not_a_file"]}
    with open(path, "rb") as file:
        content = file.read(MAX_SIZE + 1)
    facts.update(
        mode=f"{stat.S_IMODE(status.st_mode):04o}",
        size=status.st_size,
        checksum=hashlib.sha256(content).hexdigest(),
        other_writer=_obstacle(path, content, options),
        user_access=user_access(path),
        unsafe=user_access(path, slurm_uid) or (user_access(os.path.dirname(path), slurm_uid) if is_glob else None),
        may_use_job_user=may_use_job_user(content),
        defects=[] if os.access(path, os.X_OK) else ["not_executable"],
    )
    if not script.is_binary(content) and len(content) <= MAX_SIZE:
        text = _inspect_text(content, options.get("env") or [])
        facts.update(text, defects=facts["defects"] + text["defects"])
    return facts


def may_use_job_user(content: bytes) -> bool:
    """Whether it can matter to the hook whose job it is. What cannot be read here is taken to."""
    if b"\0" in content or script.is_binary(content) or len(content) > MAX_SIZE:
        return True
    code = re.sub(rb"(?m)^[ \t]*#.*", b"", script.with_unix_line_ends(content))
    return bool(_JOB_USER.search(code) or _OTHER_FILE.search(code))


def _last_change(path: str) -> float:
    """For a file that is missing, that of the nearest folder."""
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return max(os.stat(path).st_ctime, os.lstat(path).st_ctime)


def _obstacle(path: str, content: bytes, options: Dict[str, Any]) -> Any:
    if os.statvfs(path).f_flag & os.ST_NOEXEC:
        return f"{path} is on a noexec mount"
    if len(content) > MAX_SIZE:
        return f"{path} is over {MAX_SIZE >> 20} MiB, too large to back up"
    return other_writer(path, content, options.get("allow_managed") or [])


def _inspect_text(content: bytes, known_variables: List[Dict[str, str]]) -> Dict[str, Any]:
    defects = ["crlf"] if script.has_windows_encoding(content) else []
    clean = script.with_unix_line_ends(content) if defects else content
    runnable = script.with_shebang(clean)
    error = syntax_error(runnable) if runnable else None
    if not script.shebang(clean):
        defects.append("no_shebang")
    elif not interpreter_path(clean):
        defects.append("bad_interpreter")
    elif error:
        defects.append("syntax_error")
    return {
        "defects": defects,
        "late_shebang": clean.lstrip().startswith(b"#!"),
        "interpreter": " ".join(script.shebang(clean)[:2]),
        "is_shell": bool(runnable) and script.language(runnable or b"") in script.SHELLS,
        "shebang_is_plain": bool(runnable and interpreter_path(runnable)) and not error,
        "syntax_error": error,
        "variables": {pair["name"]: _use_of(pair, content) for pair in known_variables},
        # 12 bits a line: enough to say where two copies differ, too few to guess a line from.
        "lines": "".join(f"{zlib.crc32(line) & 0xFFF:03x}" for line in clean.split(b"\n")[:_MAX_LINES]),
    }


def _use_of(pair: Dict[str, str], content: bytes) -> Dict[str, bool]:
    return {
        "set": script.sets_variable(content, pair["name"], pair["value"]),
        "mentioned": os.fsencode(pair["message"]) in content or os.fsencode(pair["name"]) in content,
    }
