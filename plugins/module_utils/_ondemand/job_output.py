"""Turns a job's output into evidence of a step that had no environment. Pure."""

import re
from typing import Any, Dict, Iterable, List

from .._redact import redact

_MAX_LINES = 6
_PATTERNS = {
    "execve": re.compile(r"execve\(\): (\S+): No such file or directory"),
    "not_found": re.compile(r"(?:line \d+|bash): (\S+): command not found"),
    "no_file": re.compile(r"^\s*environment: line \d+: (/\S+): No such file or directory"),
    "exit": re.compile(r"srun: error: \S+ tasks? ([\d,-]+): Exited with exit code (\d+)"),
    "salloc": re.compile(r"salloc: Granted job allocation (\d+)"),
    "pmix": re.compile(r"PMIX ERROR: (NOT-FOUND) in file \S*pmix_client\.c"),
}


def read_output(lines: Iterable[str]) -> Dict[str, Any]:
    """Return nothing where no line bears on the subject."""
    found: Dict[str, List[Any]] = {name: [] for name in _PATTERNS}
    quoted = []
    for line in lines:
        for name, pattern in _PATTERNS.items():
            match = pattern.search(line)
            if match:
                found[name].append(match.groups())
                quoted.append(redact(line.strip())[:300])
    if not any(found[name] for name in ("execve", "not_found", "no_file", "pmix")):
        return {}
    step_lacked, script_lacked = (sorted({name for (name,) in found[kind]}) for kind in ("execve", "not_found"))
    return {
        "step_lacked": step_lacked[:_MAX_LINES],
        "script_lacked": script_lacked[:_MAX_LINES],
        "missing_path": found["no_file"][0][0] if found["no_file"] else None,
        "exit_code": int(found["exit"][-1][1]) if found["exit"] else None,
        "failed_tasks": sum(_count(tasks) for tasks, _code in found["exit"]),
        "after_salloc": bool(found["salloc"]),
        "pmix_errors": sorted({error for (error,) in found["pmix"]}),
        "lines": list(dict.fromkeys(quoted))[:_MAX_LINES],
    }


def _count(tasks: str) -> int:
    return sum(int(last or first) - int(first) + 1 for first, last in re.findall(r"(\d+)(?:-(\d+))?", tasks))
