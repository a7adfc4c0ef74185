"""Break a real cluster, run `remediate`, and show what became of each node."""

import os
from pathlib import Path

from lab import scenario
from lab.cluster import Cluster
from lab.faults import FAULTS
from lab.layout import CONTROLLER

# Its Slurm 22.05 is the one with the most faults to show.
_SUITE = "bookworm"


def demo(report_dir: Path) -> bool:
    """Run the demo, and say whether every node ended as it should."""
    faults = scenario.possible((fault for fault in FAULTS.values() if fault.demo), _SUITE)
    _heading(f"Booting a Slurm cluster of {len(faults)} nodes")
    with Cluster(_SUITE, nodes=len(faults)) as cluster:
        print(cluster.sh(CONTROLLER, "sinfo --version"))
        _heading("Breaking it, and letting real jobs hit the faults")
        scenario.inject(cluster, faults)
        _show(cluster, "The cluster before")
        _heading("ansible-playbook nodemedic.slurm.remediate")
        run = cluster.play(
            "remediate",
            {"medic_report_dir": report_dir.resolve()},
            envvars={"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false"},
            quiet=False,
        )
        _show(cluster, "The cluster after")
        _heading("Checking each node with Slurm itself")
        right = scenario.verify(cluster, faults)
    _heading("The cluster is removed")
    if run.report and "SUDO_UID" in os.environ:  # only their owner can read the reports
        for path in (report_dir, *report_dir.iterdir()):
            os.chown(path, int(os.environ["SUDO_UID"]), -1)
    print(f"The report is in {report_dir}/" if run.report else "remediate wrote no report")
    return right and run.rc == 0 and bool(run.report)


def _show(cluster: Cluster, title: str) -> None:
    _heading(title)
    print(cluster.sh(CONTROLLER, "sinfo --Node --format='%8N %10T %E'"))


def _heading(text: str) -> None:
    print(f"\n== {text}", flush=True)
