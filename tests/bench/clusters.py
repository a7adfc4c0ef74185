"""Whole plays on lab clusters."""

import json
import re
import statistics
from collections.abc import Callable, Iterator
from functools import partial

from bench.measure import Row, timed
from lab import Cluster
from lab.fault import expect
from lab.machine import write_file
from lab.plays import Run
from lab.staging import break_epilog

_CLOUD = """\
NodeName=n[00001-09995] State=CLOUD
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=3600
SuspendExcNodes=c[01-05]
PrivateData=cloud
"""


def diagnose() -> Iterator[Row]:
    """Diagnose healthy nodes against a ping, and count the calls to slurmctld."""
    with Cluster("trixie", nodes=32) as cluster:
        ours, theirs = _medians(partial(cluster.play, "diagnose"), _ping(cluster, "all"))
        yield Row("`diagnose` of 32 healthy nodes", ours, "one `ping` task", theirs, "s", 1.5)
        many = _calls(cluster)
    with Cluster("trixie", nodes=2) as cluster:
        yield Row("Calls to slurmctld in `diagnose` of 32 nodes", many, "of 2", _calls(cluster), "calls", 1)


def hundred() -> Iterator[Row]:
    """Diagnose as many real hosts as the lab has room for, against 32 of them."""
    with Cluster("trixie", nodes=99) as cluster:
        few, every = _medians(
            partial(cluster.play, "diagnose", limit=",".join(cluster.nodes[:32])), partial(cluster.play, "diagnose")
        )
    yield Row("`diagnose` of 99 healthy nodes", every, "of 32", few, "s", 3.1)


def scheduled() -> Iterator[Row]:
    """Run what a timer runs, with nothing out and with one node to cure, against a ping of the controller."""
    with Cluster("trixie", nodes=4) as cluster:
        run, ping = partial(cluster.play, "remediate", {"medic_scope": "drained"}), _ping(cluster, "ctl")
        idle, baseline = _medians(run, ping, rounds=5)
        yield Row("`remediate`, drained scope, nothing out", idle, "one `ping` of the controller", baseline, "s", 1.5)
        cures = []
        for node in (cluster.nodes * 2)[:7]:  # Slurm acts on whole seconds, so single cures differ by a second or more.
            break_epilog(cluster, node)
            taken, cure = timed(run)
            expect(cure.node(node)["decision"] == "resumed", cure.stdout)
            cures.append(taken)
        yield Row("The same with one node to cure", statistics.median(cures), "the same", baseline, "s", 5)


def remediate() -> Iterator[Row]:
    """Cure 25 nodes against one. Each node needs two module calls, so two pings show what Ansible alone adds."""
    seconds, pings = [], []
    for size in (25, 1):
        with Cluster("trixie", nodes=size) as cluster:
            break_epilog(cluster, *cluster.nodes)
            taken, run = timed(partial(cluster.play, "remediate"))
            expect(run.artifacts["medic_summary"]["nodes_resumed"] == size, run.stdout)
            seconds.append(taken)
            pings.append(timed(_ping(cluster, "slurm_compute", tasks=2))[0])
    floor = f"two `ping` tasks take {pings[0] - pings[1]:.1f} s more on 25 nodes than on 1"
    yield Row("`remediate` of 25 drained nodes", seconds[0], "of 1", seconds[1], "s", 2.5, floor)


def drained() -> Iterator[Row]:
    """Look after five drained nodes, with and without 9,995 others in Slurm and in the inventory."""
    seconds: dict[tuple[str, bool], float] = {}
    for others in (True, False):
        with Cluster("trixie", nodes=5, slurm_conf=_CLOUD if others else "") as cluster:
            inventory = cluster.layout.folder / "large-inventory"
            write_file(inventory, cluster.inventory.read_text() + "\n[slurm_compute]\nn[00001:09995]\n" * others)
            break_epilog(cluster, *cluster.nodes)
            for playbook in ("diagnose",) * 3 + ("remediate",):
                taken, run = timed(partial(cluster.play, playbook, {"medic_scope": "drained"}, inventory=inventory))
                contacted = {host for hosts in run.stats.values() for host in hosts}
                expect(contacted == set(cluster.hosts) and len(run.report["findings"]) == 5, run.stdout)
                seconds[playbook, others] = min(taken, seconds.get((playbook, others), taken))
    for playbook in ("diagnose", "remediate"):
        work = f"`{playbook}`, `medic_scope=drained`, 5 out of 10,000"
        yield Row(
            work, seconds[playbook, True], "5 out of 5", seconds[playbook, False], "s", 2, "no other is contacted"
        )


def _ping(cluster: Cluster, hosts: str, tasks: int = 1) -> Callable[[], Run]:
    playbook = cluster.layout.folder / "ping.yml"
    write_file(playbook, json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": [{"action": "ping"}] * tasks}]))
    return partial(cluster.play, playbook)


def _medians(ours: Callable[[], Run], theirs: Callable[[], Run], rounds: int = 3) -> tuple[float, float]:
    """Return the median time of each play. They take turns, so that a busy moment costs both alike."""
    pairs = [(timed(ours)[0], timed(theirs)[0]) for _ in range(rounds)]
    return statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs)


def _calls(cluster: Cluster) -> int:
    cluster.sh("ctl", "sdiag --reset")
    expect(cluster.play("diagnose").report["findings"] == [], "the nodes are not healthy")
    counts = re.findall(r"(REQUEST_\w+) +\( *\d+\) +count:(\d+)", cluster.sh("ctl", "sdiag"))
    return sum(int(count) for name, count in counts if name != "REQUEST_STATS_INFO")
