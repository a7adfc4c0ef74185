import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._hooks.inspection import inspect_hook


@pytest.mark.parametrize(
    ("body", "may"),
    [
        (b"exit 0", False),
        (b"# SLURM_JOB_USER\nfind . -name $SLURM_JOB_ID", False),
        (b"chown $SLURM_JOB_USER: /tmp/job", True),
        (b"id ${SLURM_UID}", True),
        (b"echo $SLURM_JOB_GID\r", True),
        (b"  . /etc/site.sh", True),
        (b"[ -r x ] && source x", True),
        (b"for part in /etc/slurm/prolog.d/*; do $part; done", True),
        (b"user=$(squeue -h -j $SLURM_JOB_ID -o %u)", True),
        (b"\0", True),
    ],
)
def test_whether_a_hook_may_depend_on_the_jobs_user(tmp_path, body, may):
    hook = tmp_path / "prolog"
    hook.write_bytes(b"#!/bin/bash\n" + body + b"\n")
    assert inspect_hook(str(hook), str(hook), {}, 0)["may_use_job_user"] is may
