"""One host's way through a run: what is to be done, and what came of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

from ...module_utils._controller.proof_job import Check
from ...module_utils._controller.state import Fence
from ...module_utils._controller.statuses import Verdict
from ...module_utils._controller.types import ProofJobData, ReleaseAnswer
from ...module_utils._holds import Hold
from ...module_utils._slurm.node import Node
from .findings import Finding, Repair
from .snapshot import Host


class Stage(str, Enum):
    """How far a host has come. The values appear in reports."""

    WAITING = "waiting"  # The controller has yet to admit or refuse it.
    UNTOUCHED = "untouched"  # It has nothing to fix, or it is held.
    ADMITTED = "admitted"  # It is in the current wave.
    FINISHED = "finished"  # Its wave has ended, well or badly.


@dataclass
class HostPlan:
    """The policy fills in the first six fields, and the waves the rest."""

    host: Host
    findings: list[Finding]
    left_behind: Fence | None = None  # The record of a run that did not finish its work on the host.
    to_fix: list[Finding] = field(default_factory=list)
    hold: Hold | None = None  # Why it is not touched.
    stage: Stage = Stage.WAITING

    fenced: bool = False  # This run must release it.
    first_of: list[str] = field(default_factory=list)  # The causes for which it goes before all other hosts.
    repaired: list[Repair] = field(default_factory=list)
    failed_extras: dict[str, str] = field(default_factory=dict)  # Extra causes whose repair failed, and why.
    skipped: dict[str, str] = field(default_factory=dict)  # Parts of the proof that could not run, and why.
    verdict: Verdict | None = None
    why: str = ""  # What led to the verdict.
    proof_hold: Hold | None = None  # What kept its proof from running.
    jobs: list[ProofJobData] = field(default_factory=list)
    last_seen: Node | None = None  # As Slurm showed it when the proof ended.
    failed_health_check: bool = False
    undone: list[str] = field(default_factory=list)  # The files that were put back after a failed proof.
    not_undone: str = ""  # Why a file that should have been put back was not.
    end: ReleaseAnswer | None = None
    times: dict[str, float] = field(default_factory=dict)  # When each step was taken, for the timeline.

    @property
    def name(self) -> str:
        return self.host.node.name if self.host.node else self.host.name

    @property
    def admitted(self) -> bool:
        return self.stage in (Stage.ADMITTED, Stage.FINISHED)

    @property
    def causes(self) -> list[str]:
        return sorted({finding.cause.id for finding in self.to_fix})

    @property
    def repairs(self) -> list[Repair]:
        repairs: list[Repair] = []
        for finding in self.to_fix:
            if finding.repair and finding.repair not in repairs:
                repairs.append(finding.repair)
        return repairs

    @property
    def repairs_by_role(self) -> dict[str, list[Repair]]:
        roles = dict.fromkeys(repair.role for repair in self.repairs)
        return {role: [repair for repair in self.repairs if repair.role == role] for role in roles}

    @property
    def checks(self) -> list[Check]:
        """The proof jobs that it needs besides the one on the whole node."""
        every = [
            check._replace(optional=self.is_extra(finding))
            for finding in self.to_fix
            if finding.cause.id not in self.failed_extras
            for check in (*(finding.repair.checks if finding.repair else ()), *finding.checks)
        ]
        every += self.inherited_checks
        return [check for index, check in enumerate(every) if check not in every[:index]]

    @property
    def inherited_checks(self) -> list[Check]:
        """The jobs for the edits of a run that was killed. An edit that is still called for was never made."""
        not_made = {check.name for finding in self.findings if finding.repair for check in finding.repair.checks}
        stored = self.left_behind.checks if self.left_behind else ()
        return [Check(**check) for check in stored if check["name"] not in not_made]

    @property
    def edit_checks(self) -> list[Check]:
        """Those of its proof jobs that prove an edit, which no later diagnosis would think of running."""
        own = {check.name for repair in self.repairs for check in repair.checks} if not self.hold else set()
        inherited = self.inherited_checks
        return [check for check in self.checks if check.name in own or check in inherited]

    def is_extra(self, finding: Finding) -> bool:
        """Return whether the node is out for something else, so that trouble with this repair must not keep it out."""
        drain = self.host.drain
        is_optional = bool(finding.repair and finding.repair.proof_optional)
        return bool(drain and is_optional and not finding.blocks and not finding.explains & drain.kinds)

    @property
    def awaits_reboot(self) -> bool:
        """Whether Slurm is yet to be asked to reboot it. Such a node is in no wave: a later run proves it."""
        return not self.hold and any(finding.needs_reboot for finding in self.to_fix)

    @property
    def starts_slurmd(self) -> bool:
        return any(finding.repair and "not_responding" in finding.explains for finding in self.to_fix)

    @property
    def proof_optional(self) -> bool:
        """Whether "repaired, not proven" will do, which it never does for a node that is out."""
        return not self.host.drain and (self.starts_slurmd or all(repair.proof_optional for repair in self.repairs))

    @property
    def succeeded(self) -> bool:
        return self.verdict is Verdict.PASSED or (self.verdict is Verdict.UNTESTED and self.proof_optional)
