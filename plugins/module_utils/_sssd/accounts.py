"""Whether this host knows some users now, and can reach their homes."""

import contextlib
import os
import pwd
from typing import Dict, List, Optional

from .._command import DeadlineError, isolated

_DEADLINE = 5


def look_up(users: List[str]) -> Dict[str, Optional[str]]:
    """Return what is wrong with each user, or None for one who is well."""
    with contextlib.suppress(DeadlineError):
        return dict(isolated(lambda: {user: _trouble(user) for user in users}, _DEADLINE))
    return dict.fromkeys(users, f"or their home gave no answer in {_DEADLINE} s")


def _trouble(user: str) -> Optional[str]:
    try:
        home = pwd.getpwnam(user).pw_dir
    except KeyError:
        return "is unknown there"
    return None if os.path.isdir(home) else "has no home there"
