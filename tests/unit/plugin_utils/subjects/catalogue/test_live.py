"""The rules for a node that was looked at, fed by the probes' own parsers."""

import time
from types import SimpleNamespace

import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._launch.inspection import obstacles
from ansible_collections.nodemedic.slurm.plugins.module_utils._launch.launches import NEEDLES, latest_launches
from ansible_collections.nodemedic.slurm.plugins.module_utils._logs.scan import scan_text
from ansible_collections.nodemedic.slurm.plugins.module_utils._logs.sightings import sight
from ansible_collections.nodemedic.slurm.plugins.module_utils._slurm.conf import Conf
from ansible_collections.nodemedic.slurm.plugins.module_utils._slurm.node_parser import parse_nodes
from ansible_collections.nodemedic.slurm.plugins.module_utils._startup import controller, failed_start
from ansible_collections.nodemedic.slurm.plugins.module_utils._startup.summary import summarize
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.reasons import classify
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.snapshot import Cluster, Host, NodeView, Snapshot
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.variables import load_settings
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects import sightings
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects.controller_needles import CONTROLLER_NEEDLES
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects.diagnosis import diagnose
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects.registry import SIGNATURES

SETTINGS = load_settings({})
NOW = int(time.time())
MOMENT = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(NOW))
READ_ONLY = "Could not open stdout file /data/out: Read-only file system"
PROLOG = "TaskProlog failed status=1"
AS_IT_WAS = {
    "changed": False,
    "conf_path": "/etc/slurm/slurm.conf",
    "is_configless": False,
    "conf_error": None,
    "has_node_name": True,
    "words": [],
    "plugins": [],
    "cgroup_version": 2,
    "has_dbus": True,
    "port_is_taken": False,
    "paths": {},
    "unresolved": [],
}
MISSING = {"exists": False, "is_folder": False, "can_be_written": False}
DEVICE = "fatal: can't stat gres.conf file /dev/nvidia1: No such file or directory"
PLUGIN = (
    "error: Couldn't find the specified plugin name for mpi/x looking at all files|fatal: Can't find plugin for mpi/x"
)
CGROUP = "error: cgroup namespace 'freezer' not mounted. aborting|error: slurmd initialization failed"
SKIPPED = "skipped because of an unmet condition check (ConditionPathExists=/etc/slurm/slurm.conf)."
NO_FETCH = "error: _fetch_child: failed to fetch remote configs|error: slurmd initialization failed"


def host(name="c01", state="IDLE ThreadsPerCore=1", **evidence):
    (node,) = parse_nodes(
        f"NodeName={name} CoresPerSocket=1\n   CPUAlloc=0 CPUTot=1\n   Partitions=defq\n   State={state}\n"
    )
    view = NodeView(node, node.stamp and classify(node.stamp, {}))
    return Host(name, view, frozenset({"compute"}), {"now": NOW, **evidence})


def site(*hosts, **cluster):
    return Snapshot(SETTINGS, Cluster({}, NOW, **cluster), {item.name: item for item in hosts})


def causes(snapshot):
    return [(finding.host, finding.cause.id) for finding in diagnose(snapshot)]


def launching(name, *jobs):
    """Return a node that has launched these jobs, each a uid and its error or None."""
    lines = []
    for job, (uid, error) in enumerate(jobs):
        lines += [f"Launching batch job {job} for UID {uid}", *([f"[{job}.batch] error: {error}"] if error else [])]
    entries = scan_text("".join(f"[{MOMENT}] {line}\n" for line in lines), NEEDLES)
    launches = latest_launches(("log", entry.text) for entry in entries)
    return host(name, launch={"launches": launches, "defects": [], "obstacles": {}})


@pytest.mark.parametrize(
    ("here", "on_peer", "cause"),
    [
        ([(1, READ_ONLY), (2, READ_ONLY)], [], "job_output_unwritable"),
        ([(1, PROLOG), (2, PROLOG)], [(3, PROLOG), (1, None)], "task_prolog_failed"),
        ([(1, "job_manager: exiting abnormally: x"), (2, "job_manager: exiting abnormally: x")], [], "launch_failed"),
        ([(1, PROLOG), (1, PROLOG), (1, PROLOG)], [], None),
        ([(1, PROLOG), (2, PROLOG), (3, None)], [], None),
        ([(1, PROLOG), (2, READ_ONLY)], [], None),
        ([(1, PROLOG), (2, PROLOG)], [(1, PROLOG)], None),
        ([(1, "execve(): a.out: No such file"), (2, "execve(): a.out: No such file")], [], None),
        ([(1, "Detected 1 oom_kill event in StepId=0.0"), (2, "Detected 1 oom_kill event in StepId=1.0")], [], None),
    ],
)
def test_a_node_is_blamed_only_if_several_users_fail_there_now_and_not_on_its_peers(here, on_peer, cause):
    findings = diagnose(site(launching("c01", *here), launching("c02", *on_peer)))
    assert [(found.host, found.cause.id, found.fails_every_job) for found in findings] == (
        [("c01", cause, True)] if cause else []
    )


def test_a_node_without_peers_is_not_blamed():
    assert causes(site(launching("c01", (1, PROLOG), (2, PROLOG)))) == []


def test_jobs_of_several_users_that_slurm_holds_blame_their_node():
    held = [{"id": job, "user": "u", "reason": "launch failed requeued held"} for job in "01"]
    (finding,) = diagnose(site(launching("c01", (1, None), (2, None)), host("c02"), held_jobs=held))
    assert (finding.cause.id, "scontrol release 0,1" in finding.advice) == ("launch_failed", True)


@pytest.mark.parametrize(
    ("said", "now", "cause"),
    [
        (DEVICE, {"words": ["/dev/nvidia[0-3]"], "paths": {"/dev/nvidia1": MISSING}}, "gres_device_missing"),
        (DEVICE, {"words": ["/dev/nvidia[0-3]"], "paths": {"/dev/nvidia1": {**MISSING, "exists": True}}}, None),
        (PLUGIN, {"changed": True, "words": ["x"]}, "plugin_unavailable"),
        (PLUGIN, {"changed": True, "words": ["x"], "plugins": ["mpi_x"]}, None),
        (NO_FETCH, {"conf_path": None}, "slurm_conf_unavailable"),
        (NO_FETCH, {}, None),
        (CGROUP, {"changed": True, "words": ["cgroup/v1", "task/cgroup"]}, "cgroup_setup_failed"),
        (CGROUP, {"changed": True, "plugins": ["cgroup_v1"]}, "cgroup_setup_failed"),
        (CGROUP, {"changed": True, "words": ["task/cgroup"], "plugins": ["cgroup_v2"]}, None),
        ("error: Error binding slurm stream socket: Address already in use", {"port_is_taken": True}, "port_in_use"),
        ("error: Error binding slurm stream socket: Address already in use", {}, None),
        (SKIPPED, {"conf_path": None, "paths": {"/etc/slurm/slurm.conf": MISSING}}, "slurm_conf_unavailable"),
        ("fatal: no zeal", {}, "daemon_error"),
        ("fatal: no zeal", {"changed": True}, None),
        ("error: Security violation, ping RPC from uid 7", {}, None),
        ("error: Node configuration differs from hardware: CPUs=2:1(hw)", {}, None),
        ("", {"conf_error": "scontrol: fatal: Unable to process configuration file"}, "slurm_conf_invalid"),
    ],
)
def test_a_stop_holds_its_node_only_while_its_cause_stands(said, now, cause):
    entries = scan_text("".join(f"[{MOMENT}] {line}\n" for line in said.split("|")), [b"["])
    failed = {**AS_IT_WAS, "last_words": sight(entries, ["["]), **now}
    findings = diagnose(site(host(startup={"conf": None, "failed_start": failed})))
    assert [(found.cause.id, found.blocks) for found in findings] == ([(cause, True)] if cause else [])


def conf(text):
    return summarize(Conf("slurm.conf", lambda _path: text))


def test_a_configuration_is_the_same_however_it_is_written():
    ours = conf("KillWait=30\nSlurmUser=slurm\nNodeName=c[01-04] CPUs=2 RealMemory=9\n")
    theirs = conf("# Ours\r\nslurmuser = slurm\r\n\r\nNODENAME=c[01-04] RealMemory=9 \\\r\n cpus=2\r\nKillWait=30")
    assert ours["fingerprint"] == theirs["fingerprint"]


def test_the_keys_that_differ_are_named_without_secrets():
    ours = conf("KillWait=7\nNodeName=c01 CPUs=2\nAccountingStoragePass=hunter2")
    theirs = conf("NodeName=c01 CPUs=4\nKillWait=7\nMpiDefault=pmix")
    (finding,) = diagnose(site(host(startup={"conf": ours, "failed_start": None}), conf=theirs))
    assert finding.details["keys"] == ["AccountingStoragePass", "MpiDefault", "NodeName=c01"]
    assert not finding.blocks
    assert "hunter2" not in str([ours, finding])


@pytest.mark.parametrize(("age", "found"), [(10, [("c01", "health_check_failed")]), (1000, [])])
def test_only_the_last_run_of_the_health_check_counts(age, found):
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(NOW - age))
    entries = scan_text(f"[{stamp}] error: health_check failed: rc:1 output:ib0 is down", [b"health"])
    node = host(sightings=sight(entries, ["health"], "slurmd"))
    assert causes(site(node, config={"HealthCheckInterval": "300 sec"})) == found


def test_controller_needles_py_lists_the_rows_for_slurmctlds_log():
    assert set(CONTROLLER_NEEDLES) == {row.needle for row in SIGNATURES if row.log == "slurmctld" and not row.for_probe}


def test_slurmctlds_log_confirms_why_a_node_that_is_powered_down_is_out(tmp_path):
    state = f"DOWN+CLOUD+POWERED_DOWN ThreadsPerCore=1\n   Reason=ResumeTimeout reached [slurm@{MOMENT}]"
    asleep, other = host("c01", state), host("c02", state)
    asleep.evidence, other.evidence = {}, {}
    (tmp_path / "log").write_text(f"[{MOMENT}] node c01 not resumed by ResumeTimeout(60) - marking down\n")
    config, needles = {"SlurmctldLogFile": str(tmp_path / "log")}, CONTROLLER_NEEDLES
    snapshot = site(asleep, other, sightings=controller.logged_of([asleep.node.slurm], needles, config))
    sightings.share_controller_lines(snapshot, SIGNATURES)
    assert [(found.host, found.cause.id, found.confirmed) for found in diagnose(snapshot)] == [
        ("c01", "cloud_start_failed", True),
        ("c02", "cloud_start_failed", False),
    ]


@pytest.mark.parametrize(
    ("first", "is_a_failed_start"),
    [(":00] slurmd version 24.11 started", True), (":00] slurmd started on", False), (":30] slurmd started on", True)],
)
def test_a_slurmd_that_got_through_its_start_has_no_last_words(monkeypatch, first, is_a_failed_start):
    fatal = "[2025-01-01T10:00:30] fatal: no zeal"
    monkeypatch.setattr(failed_start, "read_journal", lambda _units, needles, _since: scan_text(fatal, needles))
    slurmd = SimpleNamespace(log=lambda needles, _since: scan_text(f"[2025-01-01T10:00{first}", needles))
    assert bool(failed_start._last_words(slurmd, NOW)) == is_a_failed_start


def test_a_folder_that_has_been_made_since_is_no_obstacle(tmp_path):
    paths = [f"{tmp_path}/out", f"{tmp_path}/gone/deep/out"]
    node = launching("c01", *((1, f"Could not open stdout file {path}: No such file or directory") for path in paths))
    assert obstacles(node.evidence["launch"]["launches"]) == {paths[1]: f"{tmp_path}/gone"}
