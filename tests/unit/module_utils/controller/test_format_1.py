"""The files in format_1 were written by the code of commit b2c0286. Never write them again with later code."""

import json
import shutil
from pathlib import Path

import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._controller.proof_job import Check
from ansible_collections.nodemedic.slurm.plugins.module_utils._controller.state import State
from ansible_collections.nodemedic.slurm.plugins.module_utils._files.backups import Backups

WRITTEN = Path(__file__).with_name("format_1")
STATE = json.loads((WRITTEN / "state.json").read_text())


@pytest.fixture
def upgraded(slurm):
    """The cluster as that code left it: c01 resumed, c02 drained again, and c03 fenced by a run that was killed."""
    shutil.copytree(WRITTEN, slurm.state_dir)
    slurm.state_dir.chmod(0o700)
    slurm.now = STATE["restored"]["c02"]["latest"]
    slurm.drain("c02", user="root")
    slurm.reserve("nodemedic_c03", "OVERLAP", "c03")
    slurm.sleep(3600)
    return slurm


def test_the_state_opens_whole_and_its_fence_can_be_lifted(upgraded):
    assert STATE.items() <= upgraded.module("memory")["memory"].items()

    after = upgraded.module("memory", lift=["c03"])["memory"]

    assert (upgraded.fenced, upgraded.drained["c03"]) == ([], "Epilog error")
    assert after["restored"]["c03"]["origin"] == STATE["fences"]["c03"]["origin"]
    assert all(after[key] == STATE[key] for key in ("attempts", "breakers", "pause"))


def test_an_unfinished_proof_as_0_3_0_stores_it_opens_whole():
    check = {"name": "a login", "script": "#!/bin/sh\n", "user": "bob", "args": ["--export=NONE"], "minutes": 2}
    check |= {"exit_codes": {"3": "no HOME"}, "inconclusive": [4], "optional": False}
    record = {**STATE["fences"]["c03"], "earlier_runs": ["killed"], "checks": [check]}
    stored = {**STATE, "fences": {"c03": record}, "unproven": {"portal": record}}

    state = State(stored)

    assert stored.items() <= state.to_dict().items()
    assert Check(**state.unproven["portal"].checks[0])._asdict() == check


def test_the_audit_log_is_read_and_only_added_to(upgraded):
    state = upgraded.module("memory", rolled_back={"run_id": "first", "targets": ["c01"]})["memory"]
    assert state["rolled_back"] == {"c01": ["hook_crlf"]}
    assert (upgraded.state_dir / "audit.log").read_text().startswith((WRITTEN / "audit.log").read_text())


def test_the_backup_opens_whole():
    (backup,) = Backups(str(WRITTEN), "first").load()
    assert (backup.path, backup.before[:4]) == ("/etc/slurm/epilog.sh", (b"#!/bin/bash\r\nexit 0\r\n", 0o755, 0, 0))
    assert backup.after == backup.before._replace(content=b"#!/bin/bash\nexit 0\n").fingerprint
