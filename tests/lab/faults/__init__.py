"""Ways to break a cluster. Each module here lists its own in `FAULTS`, and is found without being named."""

import importlib
import pkgutil

from lab.fault import Fault

FAULTS: dict[str, Fault] = {
    fault.name: fault
    for module in pkgutil.iter_modules(__path__)
    for fault in importlib.import_module(f"{__name__}.{module.name}").FAULTS
}

__all__ = ["FAULTS", "Fault"]
