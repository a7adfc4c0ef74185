"""What the operations that change a cluster have in common."""

from typing import TYPE_CHECKING, ContextManager

from .._controller import lease
from .._controller.store import Store
from .._slurm.client import Slurm

if TYPE_CHECKING:
    from .._controller.types import ControlArgs


class Control:
    """One run's hold on Slurm and on the controller's memory."""

    def __init__(self, arguments: "ControlArgs", check_mode: bool) -> None:
        self.slurm = Slurm(arguments["slurm_bin_dir"])
        self.store = Store(arguments["state_dir"], arguments["run_id"])
        self.check_mode = check_mode
        self._wait, self._take_over = arguments["lock_wait"], arguments["take_over"]

    def leased(self, holder: str = "") -> ContextManager[None]:
        return lease.leased(self.store, self._wait, self._take_over, holder)

    def give_back_lease(self) -> None:
        lease.give_back(self.store)
