"""Stops a play just before a task, until told to go on. lab.pausing is the other end."""

import os
import time
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    """Callbacks run in Ansible's main process, so one that waits holds up the whole play."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "pause_before"

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:  # noqa: ARG002
        gate = Path(os.environ["LAB_GATE"])
        if task.name == os.environ["LAB_PAUSE_BEFORE"] and not (gate / "reached").exists():
            (gate / "reached").touch()
            while gate.exists():
                time.sleep(0.05)
