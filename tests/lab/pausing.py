"""Ways to hold a run still at an exact point, so that a test can interfere there."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lab.cluster import Cluster
from lab.plays import RunningPlay

# Waits while /shared/gate-NODE exists, having said so in /shared/waiting-NODE.
GATED_HOOK = """\
#!/bin/bash
while [ -e "/shared/gate-$SLURMD_NODENAME" ]; do
    : > "/shared/waiting-$SLURMD_NODENAME"
    /bin/sleep 0.1
done
"""


@contextmanager
def paused_before(
    cluster: Cluster, task: str, extra_vars: Mapping[str, object] | None = None, **options: Any
) -> Iterator[RunningPlay]:
    """Start `remediate`, and keep it just before the named task for the length of the block."""
    with tempfile.TemporaryDirectory() as gate:
        plugins = str(Path(__file__).with_name("callback_plugins"))
        envvars = {"ANSIBLE_CALLBACK_PLUGINS": plugins, "LAB_PAUSE_BEFORE": task, "LAB_GATE": gate}
        play = cluster.start("remediate", extra_vars, envvars=envvars, **options)
        cluster.wait_until(Path(gate, "reached").exists, f"the task {task!r}", timeout=180)
        yield play


@contextmanager
def paused_in_proof(
    cluster: Cluster, node: str, extra_vars: Mapping[str, object] | None = None, **options: Any
) -> Iterator[RunningPlay]:
    """Start `remediate`, and keep the node's proof job in its Prolog for the length of the block."""
    cluster.write(node, "/etc/slurm/prolog.sh", GATED_HOOK, 0o755)
    cluster.sh(node, f"touch /shared/gate-{node}")
    play = cluster.start("remediate", extra_vars, **options)
    cluster.wait_until(lambda: f"waiting-{node}" in cluster.sh(node, "ls /shared"), "the proof job", timeout=180)
    try:
        yield play
    finally:
        cluster.sh(node, f"rm /shared/gate-{node} /shared/waiting-{node}")
