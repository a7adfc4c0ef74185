"""Gathers evidence about Open OnDemand's job templates."""

from typing import Any, Dict

from .._errors import MedicError
from .._request import Request


def probe(_request: Request) -> Dict[str, Any]:
    raise MedicError("this subject is not built yet")
