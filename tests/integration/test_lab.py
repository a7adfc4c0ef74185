"""The lab keeps the promises that the other tests rest on."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lab import SUITES, Cluster, LabError, cgroups, checkout, registry
from lab.faults import FAULTS
from lab.machine import wait_until

OWNER = """
import sys
from lab import Cluster
with Cluster("trixie", nodes=1) as cluster:
    print(cluster.layout.name, flush=True)
    sys.stdin.read()
"""
LAB_ENVIRONMENT = {**os.environ, "PYTHONPATH": str(checkout.ROOT / "tests")}


def traces(name):
    """Whatever the machine holds of a cluster."""
    places = (("/run/netns", ""), ("/sys/fs/cgroup", ""), ("/sys/fs/cgroup", "*/"), (registry.CLUSTERS, ""))
    return [path for place, below in places for path in Path(place).glob(f"{below}*{name}*")]


def playbook(folder, tasks, hosts="c01"):
    path = folder / "playbook.yml"
    path.write_text(f"- hosts: {hosts}\n  gather_facts: false\n  tasks: {tasks}\n")
    return path


def test_a_job_spans_the_nodes_and_sees_the_shared_folders(each_cluster):
    each_cluster.sh("ctl", "echo home >~/note; echo shared >/shared/note", user="bob")

    output = each_cluster.sh("ctl", "srun --nodes=4 cat ~/note /shared/note", user="bob")

    assert sorted(output.split()) == ["home"] * 4 + ["shared"] * 4


def test_hosts_have_no_route_out_and_their_own_small_tmp(cluster):
    assert cluster.sh("c01", "ip route | cut -d' ' -f1") == "192.0.2.0/24"
    for folder in ("/tmp", "/dev/shm"):
        with pytest.raises(LabError, match="No space left"):
            cluster.sh("c01", f"head -c 100M /dev/zero >{folder}/fill")
        cluster.write("c02", f"{folder}/fits", b"\0\xff")
        assert cluster.read("c02", f"{folder}/fits") == b"\0\xff"


def test_reset_undoes_everything(cluster):
    FAULTS["missing"].inject(cluster, "c01")
    cluster.submit("c02", "sleep 600")
    cluster.sh("ctl", "scontrol create reservation=r start=now duration=10 users=bob nodes=c03; touch /shared/left")
    cluster.write("c01", "/var/lib/nodemedic/left", "")
    cluster.cut_off("c04")
    assert cluster.reservations() == ["r"]

    cluster.reset()

    assert [cluster.node(node).state for node in cluster.nodes] == ["IDLE"] * 4
    assert cluster.reservations() == []
    assert cluster.sh("c01", "squeue -h; ls /shared /var/lib/nodemedic/left", check=False) == "/shared:"
    assert cluster.job_state(cluster.run_job("c01")) == "COMPLETED"
    assert not cluster.node("c01").drained


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("configless", [False, True])
def test_configure_overrides_and_removes_keys(new_cluster, suite, configless):
    cluster = new_cluster(suite, nodes=1, configless=configless)
    cluster.sh("c01", "rm /etc/slurm/prolog.sh /etc/slurm/epilog.sh")
    cluster.write("c01", "/opt/after.sh", "#!/bin/sh\nsleep 1; touch /shared/ran\n", mode=0o755)

    cluster.configure("Prolog=\nEpilog=/opt/after.sh")
    cluster.run_job("c01")

    assert "ran" in cluster.sh("ctl", "ls /shared").split()
    assert not cluster.node("c01").drained
    assert ("slurm.conf" in cluster.sh("c01", "ls /etc/slurm").split()) != configless


@pytest.mark.parametrize("suite", SUITES)
def test_a_hook_fault_verifies_only_in_its_right_end_state(cluster_of, suite):
    cluster = cluster_of(suite)
    cured, held = FAULTS["not_executable"], FAULTS["exit_nonzero"]
    cured.inject(cluster, "c01")
    held.inject(cluster, "c02")
    with pytest.raises(AssertionError, match="still drained"):
        cured.verify(cluster, "c01")
    held.verify(cluster, "c02")

    cluster.sh("ctl", "scontrol update NodeName=c[01-02] State=RESUME")

    with pytest.raises(AssertionError, match="drained c01 again"):
        cured.verify(cluster, "c01")
    with pytest.raises(AssertionError, match="not drained"):
        held.verify(cluster, "c02")
    cluster.sh("c01", "chmod +x /etc/slurm/epilog.sh; scontrol update NodeName=c01 State=RESUME")
    cured.verify(cluster, "c01")


def test_a_play_becomes_root_and_finds_a_cut_off_host_unreachable(each_cluster, tmp_path):
    tasks = "[{become: true, copy: {dest: /root/core, content: '{{ ansible_version.full }}'}}]"
    each_cluster.cut_off("c02")

    run = each_cluster.play(playbook(tmp_path, tasks, "c01:c02"), {"ansible_user": "deploy"})

    assert (run.rc, run.changed, run.stats["dark"]) == (4, 1, {"c02": 1})
    assert each_cluster.read("c01", "/root/core").startswith(b"2.16.") == (each_cluster.suite == "bookworm")
    each_cluster.reconnect("c02")
    assert each_cluster.module("c02", "ansible.builtin.ping", {"data": "{{ 1 }}"})["ping"] == "{{ 1 }}"


def test_killing_a_play_spares_the_one_beside_it(cluster, tmp_path):
    path = playbook(tmp_path, "[{raw: 'touch /tmp/{{ tag }}; until [ -e /tmp/go ]; do sleep 0.1; done'}]")
    killed, spared = (cluster.start(path, {"tag": tag}) for tag in ("one", "two"))
    cluster.wait_until(lambda: {"one", "two"} <= set(cluster.sh("c01", "ls /tmp").split()), "both plays to start")

    killed.kill()
    cluster.sh("c01", "touch /tmp/go")

    assert killed.wait().rc != 0
    assert spared.wait().rc == 0


@pytest.mark.usefixtures("_needs_root")
@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda end: end.name)
def test_a_cluster_ends_with_its_owner(end):
    command = ["env", "--default-signal", sys.executable, "-c", OWNER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=LAB_ENVIRONMENT, text=True, **pipes) as owner:
        name = owner.stdout.readline().strip()
        registry.sweep()
        assert Cluster.attach(name).node("c01").state == "IDLE"
        assert traces(name)

        owner.send_signal(end)
        owner.wait()

    wait_until(lambda: not traces(name), "the cluster to be removed", timeout=30)


def test_the_next_start_sweeps_leftovers_but_not_a_cluster_left_up(new_cluster):
    leftover, kept = new_cluster(nodes=1), new_cluster(nodes=1)
    registry.hand_over(kept.layout, registry.INIT)
    (leftover.layout.folder / "owner").write_text(f"{os.getpid()} an-earlier-process-with-this-number")

    new_cluster(nodes=1)

    assert not traces(leftover.layout.name)
    assert cgroups.processes(kept.layout.label)
