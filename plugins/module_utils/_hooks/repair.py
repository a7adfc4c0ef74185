"""Works out and validates the edit that repairs a hook."""

import os
import re
from typing import Dict, List, Optional

from .._errors import MedicError
from .._files.editor import Edit
from .._files.ownership import user_access
from .._files.snapshot import Snapshot, read_snapshot
from . import script
from .syntax import interpreter_path, syntax_error


def plan_repair(path: str, fixes: List[str], variables: Dict[str, str], source: Optional[str]) -> Edit:
    old = read_snapshot(path)
    if old is None and source is None:
        raise MedicError(f"{path} does not exist, and no content was given to restore it from")
    base = old or Snapshot(b"", 0o755)
    content = _mended(path, base.content if source is None else source.encode(), fixes, variables)
    new = base._replace(
        content=content, mode=script.with_execute_bits(base.mode) if "executable" in fixes else base.mode
    )
    if new != old:
        _validate(path, content)
    return Edit(path, old, new, withhold_lines=source is not None)


def _mended(path: str, content: bytes, fixes: List[str], variables: Dict[str, str]) -> bytes:
    if script.is_binary(content) and not variables:
        return content
    if "line_ends" in fixes and script.has_windows_encoding(content):
        content = script.with_unix_line_ends(content)
    if "shebang" in fixes:
        runnable = script.with_shebang(content)
        if runnable is None:
            raise MedicError(f"{path} is not plainly a shell script, so no shebang was added")
        content = runnable
    for name, value in variables.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise MedicError(f"{name!r} is not a variable name")
        if script.language(content) not in script.SHELLS:
            raise MedicError(f"{path} is not a shell script, so {name} cannot be set in it")
        content = script.with_variable(content, name, str(value))
    return content


def _validate(path: str, content: bytes) -> None:
    access = user_access(os.path.abspath(path))
    if access:
        raise MedicError(f"{path} would run as root, but {access}")
    if script.is_binary(content):
        return
    if script.has_windows_encoding(content) or not interpreter_path(content):
        raise MedicError(f"{path} would still not start: its first line must name an interpreter that exists")
    error = syntax_error(content)
    if error:
        raise MedicError(f"{path} would still fail: {error}")
