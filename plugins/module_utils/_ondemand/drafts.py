"""What each repair of a cluster file would change, worked out where the file lies. Pure."""

from typing import Any, Dict, Optional, Sequence

from .._errors import MedicError
from .._files.diff import safe_diff
from .._redact import redact
from .cluster_file import parts_of, template_names
from .cures import check_fallback
from .repair import FIXES, Wish, checksum_of, cured
from .yaml_tree import as_ruby_reads, parse

_MAX_SCRIPT = 16384


def draft_repairs(path: str, raw: str, templates: Sequence[str], home_fallback: Optional[str]) -> Dict[str, Any]:
    """Whether the guard is wanted depends on other hosts' logs, so it is always drafted."""
    if home_fallback:
        check_fallback(home_fallback)
    return {fix: _draft(path, raw, Wish([fix], templates, home_fallback)) for fix in FIXES}


def _draft(path: str, raw: str, wish: Wish) -> Dict[str, Any]:
    try:
        edited = cured(raw, wish)
    except MedicError as error:
        return {"obstacle": str(error), "patch": "", "scripts": {}, "checksum": checksum_of(raw)}
    old, new = (parse(as_ruby_reads(text)) for text in (raw, edited))
    changed = [name for name in template_names(new) if parts_of(new, name) != parts_of(old, name)]
    return {
        "obstacle": None,
        "checksum": checksum_of(edited),
        "patch": safe_diff(path, raw.encode(), edited.encode()) if changed else "",
        "scripts": {name: _for_proof(parts_of(new, name)) for name in changed},
    }


def _for_proof(parts: Dict[str, Optional[str]]) -> Optional[Dict[str, str]]:
    """A proof job is submitted from the controller, so a script that seems to hold a secret stays here unproven."""
    script = {"header": parts["header"] or "", "wrapper": parts["script_wrapper"] or ""}
    may_leave = all(len(text) <= _MAX_SCRIPT and redact(text) == text for text in script.values())
    return script if may_leave else None
