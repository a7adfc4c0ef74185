"""One target's proof: its jobs, one after another, until one of them gives a verdict."""

import time
from typing import Any, Dict, List, Optional

from .._slurm.client import Job, Record, RefusedError, Slurm
from .._slurm.node import Node
from .eligibility import choose_partition, free_resources
from .fence import fence_name
from .limits import Hold
from .proof_job import UNDERWAY, WHOLE_NODE, Check, describe_failure, exit_code, submit

_START_WAIT = 120  # two rounds of Slurm's default scheduling interval
_QUEUE_WAIT = 30  # with no fence the job queues behind users, and that is not worth waiting for


class Trial:
    """Verdicts: passed, failed, untested (no job could run), or out (the node left service meanwhile)."""

    def __init__(self, target: Dict[str, Any], canary: Dict[str, Any], timeout: int) -> None:
        self.name: str = target["name"]
        self.is_node: bool = target["is_node"]
        self.cpus_free: Optional[int] = target["cpus_free"]
        checks = [Check(**check) for check in target["checks"]]
        self.verdict: Optional[str] = None
        self.why = ""
        self.jobs: List[Dict[str, str]] = []
        self._checks = [WHOLE_NODE, *checks] if self.is_node else checks
        self._canary, self._timeout = canary, timeout
        self._submitted = 0.0
        self._skipped: Dict[str, str] = {}
        self._underway = False
        self._node: Optional[Node] = None

    @property
    def job_id(self) -> Optional[str]:
        return self.jobs[-1]["id"] if self.jobs else None

    @property
    def _current(self) -> Check:
        """The check of the job that was submitted last."""
        return self._checks[len(self.jobs) - 1]

    def result(self) -> Dict[str, Any]:
        node = self._node and self._node._asdict()
        return {
            "name": self.name,
            "verdict": self.verdict,
            "why": self.why,
            "jobs": self.jobs,
            "skipped": self._skipped,
            "node": node,
        }

    def end(self, verdict: str, why: str) -> None:
        self.verdict, self.why = verdict, why

    def advance(self, slurm: Slurm, node: Optional[Node], job: Optional[Job], partitions: Dict[str, Record]) -> None:
        """`node` was read after `job`, so it shows the drain of any Epilog that the job had finished."""
        self._node = node
        if node and node.is_out:
            self.end("out", f"it went out of service during the proof: {node.reason}")
        elif not self._underway:
            self._next(slurm, node, partitions)
        elif job is None:
            self.end("untested", f"Slurm forgot proof job {self.job_id} before its result was read")
        elif job.state in UNDERWAY:
            self._watch(slurm, job)
        elif job.state == "COMPLETED":
            self._next(slurm, node, partitions)
        else:
            self._judge_failure(job)

    def _next(self, slurm: Slurm, node: Optional[Node], partitions: Dict[str, Record]) -> None:
        if len(self.jobs) == len(self._checks):
            passed = ", ".join(f"job {job['id']} as {job['user']} ({job['check']})" for job in self.jobs)
            self.end(*(("passed", passed) if passed else ("untested", "there is no job that would prove it")))
            return
        check = self._checks[len(self.jobs)]
        partition = choose_partition(node, partitions, self._canary) if node else None
        if isinstance(partition, Hold):
            self._pass_over(check, partition.why)
            return
        placement = []
        if node and partition:
            placement = [f"--reservation={fence_name(node.name)}", f"--nodelist={node.name}"]
            placement += free_resources(node, partition) if check is WHOLE_NODE else []
        try:
            job_id = submit(slurm, check, self._canary, placement, partition)
        except RefusedError as error:
            self._pass_over(check, f"the proof job was refused: {error}")
            return
        self.jobs.append({"id": job_id, "check": check.name, "user": check.user or self._canary["user"]})
        self._submitted, self._underway = time.monotonic(), True

    def _pass_over(self, check: Check, why: str) -> None:
        if not check.optional:
            self.end("untested", why)
            return
        del self.jobs[self._checks.index(check) :]
        self._checks.remove(check)
        self._skipped[check.name], self._underway = why, False

    def _watch(self, slurm: Slurm, job: Job) -> None:
        waited = time.monotonic() - self._submitted
        if job.state == "PENDING" and "requeued held" in job.reason:
            self.end("failed", f"proof job {job.id} could not be launched: {job.reason}")
        elif job.state == "PENDING" and waited > min(self._timeout, _START_WAIT if self.is_node else _QUEUE_WAIT):
            slurm.call("scancel", "--quiet", job.id)
            self._pass_over(self._current, f"proof job {job.id} did not start in {waited:.0f} s ({job.reason})")
        elif waited > self._timeout:
            self.end("failed", f"proof job {job.id} was still {job.state} after {self._timeout} s")

    def _judge_failure(self, job: Job) -> None:
        check = self._current
        if exit_code(job) in (check.inconclusive or []):
            self._pass_over(check, describe_failure(job, check))
        else:
            self.end("failed", describe_failure(job, check))
