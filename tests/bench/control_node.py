"""Rules, plan and reports inside a real play, on evidence that the inventory injects."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Row
from lab import synthetic
from lab.fault import expect
from lab.machine import write_file

_PLAYBOOK = """\
- hosts: all
  serial: [1, 100%]
  gather_facts: false
  tasks:
    - nodemedic.slurm.run_start: {mode: diagnose}
    - nodemedic.slurm.run_step: {step: choose_hosts}
    - nodemedic.slurm.run_step: {step: judge}
    - nodemedic.slurm.run_report:
    - meta: end_play
"""


def rules() -> Iterator[Row]:
    """Judge 10,000 hosts against 1,000."""
    (large, megabytes), (small, _) = _play(10000), _play(1000)
    expect(megabytes < 1024, f"the play took {megabytes} MB")
    remark = f"{megabytes:.0f} MB in the largest process"
    yield Row("Rules, plan and reports for 10,000 hosts", large, "for 1,000", small, "s", 15, remark)


def _play(size: int) -> tuple[float, float]:
    survey, hosts = synthetic.large_site(size)
    hostvars = {name: {"__medic_evidence": {"evidence": evidence}} for name, evidence in hosts.items()}
    hostvars["ctl"] = {"__medic_answer": {"cluster": survey}}
    groups = {
        "slurm_controller": {"hosts": ["ctl"]},
        "slurm_compute": {"hosts": list(hosts)},
        "_meta": {"hostvars": hostvars},
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_file(folder / "hosts.json", json.dumps(groups))
        write_file(folder / "inventory", f"#!/bin/sh\ncat {folder}/hosts.json\n", 0o755)
        write_file(folder / "play.yml", _PLAYBOOK)
        start = time.monotonic()
        command = ["ansible-playbook", "--inventory=inventory", "play.yml"]
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as play:
            _, status, usage = os.wait4(play.pid, 0)
        seconds = time.monotonic() - start
        expect(status == 0, "the play failed")
        report = json.loads((folder / "medic-report/report.json").read_text())
    expect(len(report["findings"]) > size / 25, "the rules found too little")
    return seconds, usage.ru_maxrss / 1024
