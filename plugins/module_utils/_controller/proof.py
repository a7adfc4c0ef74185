"""One target's proof: its jobs, one after another, until one of them gives a verdict."""

import re
import time
from typing import TYPE_CHECKING, Dict, List, NamedTuple, Optional, Tuple

from .._holds import Hold, HoldCode, controller_hold
from .._slurm.client import Job, NoAnswerError, RefusedError, Slurm
from .._slurm.node import Node
from .fence import fence_name
from .placement import Placement, wait_for
from .planner import NO_NODE_NOW, SET_CANARY, Planner
from .proof_job import UNDERWAY, Check, describe_failure, exit_code, sbatch_options
from .routes import A_WHILE
from .statuses import Verdict

if TYPE_CHECKING:
    from .types import ProofAnswer, ProofJobData

_START_WAIT = 120  # This is two rounds of Slurm's default scheduling interval.
_QUEUE_WAIT = 30  # With no fence the job queues behind users, and that is not worth waiting for.
_LIMIT_WAIT = 15  # A limit that our other proof jobs have used up is free again this soon after they end.
_NEVER_STARTS = re.compile(r"PerJob|PerNode|QOSMin|^Partition|NotAllowed|not.permitted|BadConstr|Invalid|MaxMemPer")
_AT_A_LIMIT = re.compile(r"Assoc|QOS|^Max")


class Request(NamedTuple):
    """What is to be proven of one target."""

    name: str
    is_node: bool
    large_checks: List[Check]  # These come first, and take all that is free on the node.
    checks: List[Check]
    cpus_free: Optional[int] = None  # as the diagnosis saw it
    job_ids: Optional[List[str]] = None  # as the diagnosis saw them


class Proof:
    """The progress of one request. The caller reads Slurm for all proofs at once, and calls `advance`."""

    def __init__(self, request: Request, slurm: Slurm, planner: Planner, timeout: int) -> None:
        self.request, self.name = request, request.name
        self.verdict: Optional[Verdict] = None
        self.why = ""
        self.jobs: List[ProofJobData] = []
        self.job_id: Optional[str] = None  # of the job that has not ended yet
        self.has_run = False  # whether any of its jobs has started
        self.users_jobs: List[Job] = []  # those that were on the node when the proof began
        self._slurm, self._planner, self._timeout = slurm, planner, timeout
        self._checks = [*request.large_checks, *request.checks]  # those that have not passed yet
        self._placements: Optional[List[Placement]] = None  # those not yet tried for the first of the checks
        self._hold: Optional[Hold] = None
        self._skipped: Dict[str, str] = {}
        self._node: Optional[Node] = None
        self._since: Optional[float] = None

    def answer(self) -> "ProofAnswer":
        return {
            "name": self.name,
            "verdict": (self.verdict or Verdict.PLANNED).value,
            "why": self.why,
            "hold": self._hold.to_dict() if self._hold else None,
            "jobs": self.jobs,
            "skipped": self._skipped,
            "node": self._node.to_dict() if self._node else None,
        }

    def give_up(self, hold: Hold, verdict: Verdict = Verdict.UNTESTED) -> None:
        self.verdict, self.why, self._hold = verdict, hold.why, hold

    def advance(self, node: Optional[Node], job: Optional[Job], others_run: bool) -> None:
        """Take the next step. `node` was read after `job`, so it shows the drain of any Epilog that has ended."""
        self._node = node
        # Time spent waiting does not count while our other jobs run, since they may share a limit with this one.
        if self._since is None or (others_run and (job is None or job.state == "PENDING")):
            self._since = time.monotonic()
        waited = time.monotonic() - self._since
        self.has_run = self.has_run or bool(job and job.state != "PENDING")
        if node and node.is_out:
            self.verdict, self.why = Verdict.OUT, f"it went out of service during the proof: {node.reason}"
        elif self.job_id is None:
            self._start_next(waited)
        elif job is None:
            self.give_up(_not_started(f"Slurm forgot proof job {self.job_id} before its result was read"))
        elif job.state == "PENDING":
            self._watch_queue(job, waited)
        elif job.state not in UNDERWAY:
            self._judge(job)
        elif waited > self._timeout:
            self._fail(f"proof job {job.id} was still {job.state} after {self._timeout} s")

    @property
    def _start_wait(self) -> int:
        return min(self._timeout, _START_WAIT if self.request.is_node else _QUEUE_WAIT)

    @property
    def _user(self) -> str:
        return self._checks[0].user or self._planner.canary.user

    def _fail(self, why: str) -> None:
        self.verdict, self.why = Verdict.FAILED, why

    def _start_next(self, waited: float) -> None:
        if not self._checks:
            self._conclude()
            return
        if self._placements is None:
            found = self._planner.placements(self._node, self.users_jobs, self._user)
            if isinstance(found, Hold):
                self._pass_over(found)
                return
            is_large = self._checks[0] in self.request.large_checks
            self._placements = found if is_large else sorted(found, key=_modesty)
        if not (self._node and "not_responding" in self._node.flags):
            self._submit_first_that_fits(self._placements, waited)
        elif waited > self._start_wait:  # A resumed node has this flag until its slurmd has registered again.
            self.give_up(_not_started(f"its slurmd did not answer in {waited:.0f} s"))

    def _submit_first_that_fits(self, placements: List[Placement], waited: float) -> None:
        holds = []
        for index, placement in enumerate(placements):
            try:
                hold = self._submit(placement)
            except NoAnswerError as error:
                self.give_up(controller_hold(error))
                return
            except RefusedError as error:
                if "Submit" in str(error) and waited < _LIMIT_WAIT:
                    return
                hold = Hold(HoldCode.PROOF_REFUSED, f"the proof job was refused: {error}", SET_CANARY)
            if not hold:
                del placements[: index + 1]
                return
            holds.append(hold)
        if waited >= _LIMIT_WAIT or not all(NO_NODE_NOW.search(hold.why) for hold in holds):
            self._pass_over(holds[0])

    def _submit(self, placement: Placement) -> Optional[Hold]:
        """Submit the job, unless Slurm says that it would push another aside."""
        check, node = self._checks[0], self._node
        where = [f"--reservation={fence_name(node.name)}", f"--nodelist={node.name}"] if node else []
        options = sbatch_options(check, self._planner.canary, placement, where)
        forecast = self._slurm.forecast(options, check.script, self._user)
        # Slurm does not list a job that it would only suspend, but ours would then take more CPUs than are free.
        if forecast.preempts or (node and self.users_jobs and forecast.cpus > node.cpus_free):
            harm = f"preempt job {forecast.preempts}" if forecast.preempts else "need CPUs that are in use"
            why = f"the proof job would {harm}"
            return wait_for(HoldCode.WOULD_PREEMPT, why, self.users_jobs, all_of_them=True)
        said = self._slurm.call("sbatch", "--parsable", *options, stdin=check.script, user=self._user)
        self.job_id, self._since = said.strip().splitlines()[-1].split(";")[0], time.monotonic()
        self.jobs.append({"id": self.job_id, "check": check.name, "user": self._user})
        if node and placement.size and len(self.jobs) == 1:
            self._note_gpus(placement.size.gpus, node.gpus_free)
        return None

    def _note_gpus(self, taken: int, free: int) -> None:
        self._skipped.pop("GPUs", None)
        if taken < free:
            self._skipped["GPUs"] = f"the limits let the proof job take only {taken} of its {free} free GPUs"

    def _watch_queue(self, job: Job, waited: float) -> None:
        is_stuck = _NEVER_STARTS.search(job.reason)
        may_do_better = self._placements and (is_stuck or (_AT_A_LIMIT.search(job.reason) and waited > _LIMIT_WAIT))
        if re.search("requeued.held", job.reason):
            self.has_run = True
            self._fail(f"proof job {job.id} could not be launched: {job.reason}")
        elif may_do_better or is_stuck or waited > self._start_wait:
            self._slurm.call("scancel", "--quiet", job.id)
            self.jobs.pop()
            self.job_id, self._since = None, None
            if not may_do_better:
                self._pass_over(_not_started(f"proof job {job.id} did not start in {waited:.0f} s ({job.reason})"))

    def _judge(self, job: Job) -> None:
        check = self._checks[0]
        self.job_id = None
        if job.state == "COMPLETED":
            self._drop_check()
            self._start_next(0)
        elif job.state == "PREEMPTED" or exit_code(job) in (check.inconclusive or []):
            if check.optional:
                self.jobs.pop()
            self._pass_over(Hold(HoldCode.PROOF_INCONCLUSIVE, describe_failure(job, check), "Run again."))
        else:
            self._fail(describe_failure(job, check))

    def _pass_over(self, hold: Hold) -> None:
        if self._checks[0].optional:
            self._skipped[self._checks[0].name] = hold.why
            self._drop_check()
        else:
            self.give_up(hold)

    def _drop_check(self) -> None:
        del self._checks[0]
        self._placements, self._since = None, None

    def _conclude(self) -> None:
        if not self.jobs:
            why = next(iter(self._skipped.values()), "there is no job that would prove it")
            self.give_up(Hold(HoldCode.PROOF_INCONCLUSIVE, why, "Check the repair by hand."))
            return
        passed = ", ".join(f"job {job['id']} as {job['user']} ({job['check']})" for job in self.jobs)
        self.verdict, self.why = Verdict.PASSED, "; ".join(filter(None, [passed, self._skipped.get("GPUs")]))


def _modesty(placement: Placement) -> Tuple[bool, Tuple[int, ...]]:
    return placement.route.may_preempt, placement.size or ()


def _not_started(why: str) -> Hold:
    return Hold(HoldCode.PROOF_NOT_STARTED, why, f"Run again. If the reason stays: {SET_CANARY}", A_WHILE)
