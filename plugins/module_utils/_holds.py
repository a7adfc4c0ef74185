"""Why a host is left as it is, in a form that programs can act on."""

from enum import Enum
from typing import TYPE_CHECKING, NamedTuple, Optional

if TYPE_CHECKING:
    from ._controller.types import HoldData


class HoldCode(str, Enum):
    """The kinds of hold. The values appear in reports, so they never change."""

    # The limits that the controller keeps.
    PAUSED = "paused"
    LOCKED = "locked"
    BUDGET_USED = "budget_used"
    FLAPPING = "flapping"
    CAUSE_STOPPED = "cause_stopped"
    ROLLED_BACK = "rolled_back"
    # The node as Slurm shows it.
    UNKNOWN_NODE = "unknown_node"
    CHANGED = "changed"
    JOB_ENDED = "job_ended"
    RESERVED = "reserved"
    REBOOTING = "rebooting"
    POWERED_DOWN = "powered_down"
    FUTURE_NODE = "future_node"
    INVALID_REGISTRATION = "invalid_registration"
    # What the diagnosis found.
    TAKEN_OUT = "taken_out"
    HISTORY_UNKNOWN = "history_unknown"
    CAUSE_REMAINS = "cause_remains"
    UNEXPLAINED = "unexplained"
    REPAIR_BLOCKED = "repair_blocked"
    NOT_ALLOWED = "not_allowed"
    # How a wave ended.
    WAITS_FOR_FIRST = "waits_for_first"
    REPAIR_FAILED = "repair_failed"
    PROOF_FAILED = "proof_failed"
    WENT_OUT = "went_out"
    PROOF_INTERRUPTED = "proof_interrupted"
    # What keeps a proof job from running.
    NO_ROOM = "no_room"
    WOULD_PREEMPT = "would_preempt"
    PROOF_REFUSED = "proof_refused"
    PROOF_NOT_STARTED = "proof_not_started"
    PROOF_INCONCLUSIVE = "proof_inconclusive"
    # What keeps a node from a retry or a reboot.
    RETRY_TOO_SOON = "retry_too_soon"
    RETRY_USED = "retry_used"
    KEEPS_GOING_OUT = "keeps_going_out"
    HARDWARE_SUSPECT = "hardware_suspect"
    SOMEONE_LOGGED_IN = "someone_logged_in"
    REBOOT_WAITS = "reboot_waits"
    REBOOT_USED = "reboot_used"
    REBOOT_REFUSED = "reboot_refused"
    REBOOT_CANCELLED = "reboot_cancelled"
    REBOOT_LOST = "reboot_lost"
    # Trouble on the controller.
    FENCE_REFUSED = "fence_refused"
    FENCE_LOST = "fence_lost"
    WRITE_UNANSWERED = "write_unanswered"
    STATE_UNREADABLE = "state_unreadable"
    CONTROLLER_FAILED = "controller_failed"


class Hold(NamedTuple):
    """A reason to leave a host alone, and what the admin can do about it."""

    code: HoldCode
    why: str
    next_step: str
    retry_after: Optional[int] = None  # Seconds until waiting may end the hold, or None if waiting cannot.

    @classmethod
    def from_dict(cls, data: "HoldData") -> "Hold":
        return cls(HoldCode(data["code"]), data["why"], data["next_step"], data["retry_after"])

    def to_dict(self) -> "HoldData":
        return {"code": self.code.value, "why": self.why, "next_step": self.next_step, "retry_after": self.retry_after}


def controller_hold(error: Exception) -> Hold:
    return Hold(HoldCode.CONTROLLER_FAILED, f"the controller failed: {error}", "Run again when it answers.", 0)
