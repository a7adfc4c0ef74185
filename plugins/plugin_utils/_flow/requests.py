"""A host's plan, in the terms that the modules take."""

from __future__ import annotations

from typing import cast

from ...module_utils._controller.proof_job import Check
from ...module_utils._controller.types import CanaryArgs, CheckArgs, FenceTargetArgs, ProofTargetArgs, StampData
from .._model.plan import HostPlan
from .._model.run import Mode, Run
from .._model.settings import Settings
from .._model.snapshot import Cluster, Host
from .host_steps import RestoreArgs


def canary(settings: Settings) -> CanaryArgs:
    return {
        "user": settings.canary_user,
        "partition": settings.canary_partition,
        "account": settings.canary_account,
        "qos": settings.canary_qos,
        "args": settings.canary_args,
    }


def fence_target(plan: HostPlan, run: Run) -> FenceTargetArgs:
    node = plan.host.node
    stamp = node.slurm.stamp if node else None
    cpus_free, jobs = _allocation(plan, run)
    return {
        "name": plan.name,
        "is_node": bool(node),
        "expect": {
            "stamp": {"reason": stamp.reason, "user": stamp.user, "time": stamp.time} if stamp else None,
            "fenced": node.fenced if node else bool(plan.left_behind),
            "cpus_free": cpus_free,
            "jobs": jobs,
        },
        # That one portal's edit has failed must not keep another's from being proven or undone.
        "causes": [cause for cause in plan.causes if cause != "edit_unproven"],
        "users": [check.user for check in plan.checks if check.user],
        "proof_optional": plan.proof_optional,
        "presumed": _silence(run.snapshot.cluster) if plan.starts_slurmd else None,
        "undo": bool(plan.hold),
        "retry": any(finding.is_retry for finding in plan.to_fix),
        "checks": _arguments(plan.edit_checks),
    }


def proof_target(plan: HostPlan, run: Run) -> ProofTargetArgs:
    cpus_free, jobs = _allocation(plan, run)
    checks = _arguments(plan.checks)
    return {"name": plan.name, "is_node": bool(plan.host.node), "checks": checks, "cpus_free": cpus_free, "jobs": jobs}


def restore_request(host: Host, run_id: str, settings: Settings) -> RestoreArgs:
    return {
        "run_id": run_id,
        "node": host.node.name if host.node else None,
        "state_dir": settings.state_dir,
        "slurm_bin_dir": settings.slurm_bin_dir,
    }


def _arguments(checks: list[Check]) -> list[CheckArgs]:
    return [cast(CheckArgs, check._asdict()) for check in checks]


def _allocation(plan: HostPlan, run: Run) -> tuple[int | None, list[str] | None]:
    """Return the free CPUs and the jobs that the diagnosis saw.

    No job starts on a drained node, so a change means that one ended, and its Epilog may have failed. A person who
    asks for a resume vouches for that too.
    """
    node = plan.host.node
    if node is None or run.mode is not Mode.REMEDIATE:
        return None, None
    return node.slurm.cpus_free, run.snapshot.cluster.jobs.get(node.name)


def _silence(cluster: Cluster) -> StampData:
    """Return the reason that Slurm would give a node with a dead slurmd, once it has noticed."""
    return {"reason": "Not responding", "user": cluster.config["SlurmUser"].partition("(")[0], "time": int(cluster.now)}
