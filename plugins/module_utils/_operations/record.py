"""Adds to the history, and to the record of what people were told. With nothing to add, it only reads."""

import time
from typing import TYPE_CHECKING, Dict

from .._controller.store import Store
from .._module import STATE_ARGS
from .._records.history import append
from .._records.told import read_told, update_told

if TYPE_CHECKING:
    from .._records.types import RecordsArgs

ARGUMENTS = {
    **STATE_ARGS,
    "outages": {"type": "list", "elements": "dict", "default": []},
    "repairs": {"type": "list", "elements": "dict", "default": []},
    "told": {"type": "dict", "default": {}},
}


def perform(arguments: "RecordsArgs", check_mode: bool) -> Dict[str, object]:
    """Keeping a record is no change to the cluster, so a run that only does that stays idempotent."""
    folder = arguments["state_dir"]
    if not check_mode and (arguments["told"] or arguments["outages"] or arguments["repairs"]):
        with Store(folder).locked("records.lock", wait=60):
            if arguments["told"]:
                update_told(folder, arguments["told"])
            append(folder, arguments["outages"], arguments["repairs"], time.time())
    return {"changed": False, "told": read_told(folder)}
