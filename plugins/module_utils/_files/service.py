"""Makes a systemd service read its config again, and checks that it survived."""

import time
from typing import Dict, NamedTuple

from .._command import run
from .._errors import MedicError

_SETTLE = 2  # a daemon may exit on a bad config just after a reload that reported success
_TIMEOUT = 100  # systemd's own limit is 90 s


class Service(NamedTuple):
    unit: str
    action: str  # reload or restart

    def refresh(self) -> None:
        run(["systemctl", "reset-failed", self.unit])  # else systemd's start limit may keep it down
        action = self.action if self.is_active() else "restart"
        result = run(["systemctl", action, self.unit], _TIMEOUT)
        time.sleep(0 if result.rc else _SETTLE)
        if result.rc or not self.is_active():
            raise MedicError(f"{self.unit} did not stay up after a {action}")

    def is_active(self) -> bool:
        return unit_properties(self.unit, "ActiveState").get("ActiveState") in ("active", "reloading")


def unit_properties(unit: str, *names: str) -> Dict[str, str]:
    shown = run(["systemctl", "show", f"--property={','.join(names)}", unit]).out
    return dict(line.partition("=")[::2] for line in shown.splitlines())
