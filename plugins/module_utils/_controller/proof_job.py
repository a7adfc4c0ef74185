"""Submits one proof job, and reads how it ended."""

import math
import os
from typing import Any, Dict, List, NamedTuple, Optional

from .._slurm.client import Job, Record, Slurm

JOB_NAME = "nodemedic-proof"
UNDERWAY = {"PENDING", "CONFIGURING", "RUNNING", "COMPLETING", "SUSPENDED", "SIGNALING", "STAGE_OUT"}


class Check(NamedTuple):
    """A batch script that exits 0 if all is well. Its output stays on the node, so its exit code must tell."""

    name: str
    script: str
    user: Optional[str] = None  # None: the canary user
    args: Optional[List[str]] = None  # for sbatch
    exit_codes: Optional[Dict[str, str]] = None  # what each other code means
    inconclusive: Optional[List[int]] = None  # the codes among them that prove nothing either way
    minutes: int = 2
    optional: bool = False  # if it cannot run, the trial goes on without it


WHOLE_NODE = Check("a job on all free resources", "#!/bin/sh\nexit 0\n")


def submit(
    slurm: Slurm, check: Check, canary: Dict[str, Any], placement: List[str], partition: Optional[Record]
) -> str:
    """Return the job's id."""
    chosen = {**canary, "partition": partition["PartitionName"]} if partition else canary
    options = [
        "--parsable",
        f"--job-name={JOB_NAME}",
        "--no-requeue",
        "--nodes=1",
        "--chdir=/",
        "--output=/dev/null",
        "--error=/dev/null",
        f"--time={min(check.minutes, _max_minutes(partition))}",
        *(f"--{name}={chosen[name]}" for name in ("partition", "account", "qos") if chosen[name]),
        *placement,
        *canary["args"],
        *(check.args or []),
    ]
    answer = slurm.call("sbatch", *options, stdin=check.script, user=check.user or canary["user"])
    return answer.strip().splitlines()[-1].split(";")[0]


def exit_code(job: Job) -> Optional[int]:
    return os.WEXITSTATUS(job.status) if job.status > 0 and os.WIFEXITED(job.status) else None


def describe_failure(job: Job, check: Check) -> str:
    code = exit_code(job)
    meaning = (check.exit_codes or {}).get(str(code))
    return (
        f"proof job {job.id}: {meaning}"
        if meaning
        else (f"proof job {job.id} ({check.name}) ended {job.state}" + (f" with exit code {code}" if code else ""))
    )


def _max_minutes(partition: Optional[Record]) -> float:
    limit = (partition or {}).get("MaxTime", "")
    return int(limit[3:5]) if limit.startswith("00:") else math.inf
