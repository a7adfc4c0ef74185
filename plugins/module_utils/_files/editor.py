"""The one way in which a file gets changed: checked, backed up, atomic, and undone if its service fails."""

import contextlib
import signal
from typing import Any, Dict, Iterator, List, NamedTuple, Optional

from ansible.module_utils.basic import AnsibleModule

from .._errors import MedicError
from .backups import Backup, Backups
from .diff import safe_diff
from .ownership import other_writer
from .service import Service
from .snapshot import Snapshot, put_snapshot, read_snapshot


class Edit(NamedTuple):
    """The caller has validated `new` already."""

    path: str
    old: Optional[Snapshot]  # what `new` was made from; None if there was no file
    new: Snapshot
    service: Optional[Service] = None
    withhold_lines: bool = False


def apply_edit(module: AnsibleModule, edit: Edit) -> Dict[str, Any]:
    """Return a module result. The module takes EDIT_ARGS."""
    if edit.new == edit.old:
        return {"changed": False}
    refusal = other_writer(edit.path, edit.old.content if edit.old else b"", module.params["allow_managed"])
    if refusal:
        raise MedicError(refusal)
    patch = describe(edit.path, edit.old, edit.new, edit.withhold_lines)
    result = {"changed": True, "patch": patch, "diff": {"prepared": patch}}
    if module.check_mode:
        return result
    backups = Backups(module.params["state_dir"], module.params["run_id"])
    backup_file = backups.save(Backup(edit.path, edit.old, edit.new.fingerprint, edit.service))
    swap(edit.path, edit.old, edit.new, edit.service)
    return {**result, "backup_file": backup_file}


def swap(path: str, old: Optional[Snapshot], new: Optional[Snapshot], service: Optional[Service]) -> None:
    """Replace `old` with `new`, unless a third version has appeared."""
    with _uninterrupted():
        # On a shared file system another node may just have made the same edit.
        current = read_snapshot(path)
        if current not in (old, new):
            raise MedicError(f"{path} changed while it was being edited, and was left as it is")
        if current != new:
            put_snapshot(path, new)
        if service:
            _refresh_or_revert(service, path, old)


def describe(path: str, old: Optional[Snapshot], new: Optional[Snapshot], withhold_lines: bool) -> str:
    notes: List[str] = []
    if old and new and old.mode != new.mode:
        notes = [f"old mode {old.mode:04o}\n", f"new mode {new.mode:04o}\n"]
    diff = safe_diff(path, old.content if old else b"", new.content if new else b"", withhold_lines)
    return "".join([diff, *notes])


def _refresh_or_revert(service: Service, path: str, old: Optional[Snapshot]) -> None:
    try:
        service.refresh()
    except MedicError as error:
        put_snapshot(path, old)
        try:
            service.refresh()
        except MedicError:
            raise MedicError(f"{error}; the old {path} is back, but {service.unit} is still down") from error
        raise MedicError(f"{error}; it runs again on the old {path}") from error


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """A lost SSH connection must not stop us between an edit and its undoing."""
    previous = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGHUP, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
