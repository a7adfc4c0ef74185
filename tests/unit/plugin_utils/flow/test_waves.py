"""Whole runs on a fake Slurm: the real steps, policy and modules, with made-up findings and hosts."""

import json

import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._controller import store
from ansible_collections.nodemedic.slurm.plugins.module_utils._controller.statuses import Verdict
from ansible_collections.nodemedic.slurm.plugins.module_utils._holds import HoldCode
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow import lock_owner, state, workspace
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.remote import CallError, Controller
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.run import Mode
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._report.model import build_report
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects.common import quote_reason
from unit.fake_play import BROKEN, CRASHING, DEAD, MENDED, SLOW, STUCK, Hosts
from unit.fake_slurm import TIMED_OUT


@pytest.fixture
def hosts(slurm, tmp_path, monkeypatch):
    monkeypatch.setattr(workspace.constants, "DEFAULT_LOCAL_TMP", str(tmp_path))
    slurm.config.update(HealthCheckProgram="/nhc", HealthCheckInterval="300 sec")
    yield Hosts(slurm)
    assert slurm.fenced == []


ALL = ["c01", "c02", "c03", "c04"]


def test_an_idle_node_goes_first_and_then_the_rest(slurm, hosts):
    slurm.start_job("c01")
    slurm.drain("c[01-04]")
    plans = hosts.play({BROKEN: ALL})
    assert hosts.waves == [["c02"], ["c01", "c03", "c04"]]
    assert ({plan.verdict for plan in plans.values()}, slurm.drained) == ({Verdict.PASSED}, {})


def test_a_failed_first_proof_holds_the_rest_untouched(slurm, hosts):
    slurm.drain("c[01-04]")
    slurm.nodes["c01"].exit_code = 1
    plans = hosts.play({BROKEN: ALL})
    assert hosts.edited == [("c01", "fix_hooks")]
    assert (plans["c02"].hold.code, len(slurm.drained), hosts.undone) == (HoldCode.CAUSE_STOPPED, 4, [])


@pytest.mark.parametrize("trouble", ["own fault", "unhealthy", "never ran", "repair refused", "cut off"])
def test_a_first_node_that_shows_nothing_against_the_repair_makes_way_for_a_second(slurm, hosts, trouble):
    slurm.drain("c[01-04]")
    slurm.nodes["c01"].drains_with = "Epilog error" if trouble == "own fault" else None
    slurm.nodes["c01"].pends_with = "Resources" if trouble == "never ran" else None
    hosts.unhealthy = {"c01"} if trouble == "unhealthy" else set()
    hosts.refuses = {("c01", "fix_hooks")} if trouble == "repair refused" else set()
    hosts.cut_off = {"c01"} if trouble == "cut off" else set()
    hosts.play({BROKEN: ALL})
    assert (hosts.waves, list(slurm.drained)) == ([["c01"], ["c02"], ["c03", "c04"]], ["c01"])


def test_two_nodes_with_their_own_faults_stop_the_cause(slurm, hosts):
    slurm.drain("c[01-04]")
    hosts.unhealthy = {"c01", "c02"}
    plans = hosts.play({BROKEN: ALL})
    assert (hosts.waves, plans["c03"].hold.code) == ([["c01"], ["c02"]], HoldCode.CAUSE_STOPPED)
    assert "fan 2 has stopped" in plans["c01"].why


def test_hosts_that_no_wave_reached_are_told_to_wait(slurm, hosts):
    slurm.drain("c[01-04]")
    hosts.cut_off = set(ALL)
    hold = hosts.play({BROKEN: ALL})["c04"].hold
    assert (hold.code, hold.retry_after is not None) == (HoldCode.WAITS_FOR_FIRST, True)


@pytest.mark.parametrize("trouble", ["job fails", "unhealthy", "other repair refused"])
def test_an_unproven_edit_does_not_stay_on_a_node_in_service(slurm, hosts, trouble):
    slurm.nodes["c01"].exit_code = int(trouble == "job fails")
    hosts.unhealthy = {"c01"} if trouble == "unhealthy" else set()
    hosts.refuses = {("c01", "fix_hooks")} if trouble == "other repair refused" else set()
    plans = hosts.play({BROKEN: ["c01"], SLOW: ["c01"]})
    assert (hosts.undone, plans["c01"].undone, slurm.drained) == (["c01"], ["/file"], {})


@pytest.mark.parametrize(("exit_code", "undone"), [(0, []), (1, ["c01"])])
def test_an_edit_that_only_its_own_job_proves_does_not_stay_unproven_on_a_drained_node(slurm, hosts, exit_code, undone):
    slurm.drain("c01")
    slurm.nodes["c01"].exit_code = exit_code
    hosts.play({BROKEN: ["c01"], CRASHING: ["c01"]})
    assert (hosts.undone, list(slurm.drained)) == (undone, undone)


def test_a_proven_edit_stays(hosts):
    assert (hosts.play({SLOW: ["c01"]})["c01"].verdict, hosts.undone) == (Verdict.PASSED, [])


def test_a_working_node_that_fails_its_health_check_after_an_edit_gets_no_second_try(hosts):
    hosts.unhealthy = {"c01"}
    assert hosts.play({SLOW: ALL})["c02"].hold.code is HoldCode.CAUSE_STOPPED


def test_an_edit_that_cannot_be_undone_fails_the_run(slurm, hosts):
    slurm.nodes["c01"].exit_code = 1
    hosts.cut_off = {"c01"}
    hosts.play({SLOW: ["c01"]})
    assert "could not be undone: no route to host" in hosts.run.errors[0]


def test_an_earlier_runs_result_is_no_repair(slurm, hosts):
    slurm.drain("c01")
    hosts.stamp = "an earlier run"
    assert (hosts.play({BROKEN: ["c01"]})["c01"].verdict, slurm.proof_jobs) == (Verdict.UNREPAIRED, [])


def test_a_failed_extra_repair_keeps_no_node_out_and_is_not_tried_again(slurm, hosts):
    slurm.drain("c[01-02]")
    hosts.refuses = {("c01", "fix_sssd")}
    hosts.play({BROKEN: ["c01", "c02"], SLOW: ["c01", "c02"]})
    assert (slurm.drained, ("c02", "fix_sssd") in hosts.edited) == ({}, False)


def test_a_drained_node_without_room_is_held_before_anything_is_promised(slurm, hosts):
    slurm.start_job("c01", cpus=4)
    slurm.drain("c01")
    assert (hosts.play({BROKEN: ["c01"]})["c01"].hold.code, hosts.waves) == (HoldCode.NO_ROOM, [])


def test_dead_slurmds_under_jobs_are_all_started_at_once_and_stay_in_service(slurm, hosts):
    for node in ALL:
        slurm.start_job(node, cpus=4)
    plans = hosts.play({DEAD: ALL, SLOW: ALL})
    assert {role for _host, role in hosts.edited} == {"fix_daemons"}
    assert (hosts.waves, slurm.drained) == ([ALL], {})
    assert {(plan.verdict, plan.succeeded) for plan in plans.values()} == {(Verdict.UNTESTED, True)}


@pytest.mark.parametrize(
    ("config", "is_checked"),
    [
        ({"HealthCheckInterval": "0 sec"}, False),
        ({"HealthCheckInterval": "0 sec", "HealthCheckNodeState": "START_ONLY"}, True),
        ({"HealthCheckInterval": "0 sec", "HealthCheckNodeState": "REBOOT_ONLY"}, True),
    ],
)
def test_the_health_check_runs_if_slurmd_would_ever_run_it(slurm, hosts, config, is_checked):
    slurm.config.update(config)
    slurm.drain("c01")
    hosts.unhealthy = {"c01"}
    assert hosts.play({BROKEN: ["c01"]})["c01"].failed_health_check == is_checked


def test_resume_clears_only_what_medic_select_picks(slurm, hosts):
    slurm.drain("c01")
    slurm.drain("c02", "DIMM B2", "root")
    plans = hosts.play({BROKEN: ["c01"]}, Mode.RESUME, nodes="c[01-02]", select="[?cause=='broken_hook']")
    assert (list(slurm.drained), plans["c02"].hold.code, hosts.edited) == (["c02"], HoldCode.NOT_ALLOWED, [])


def test_a_fence_that_cannot_be_lifted_fails_the_run_and_holds_no_other_node(slurm, hosts):
    slurm.drain("c[01-02]")
    intruder = slurm.start_job("c01", state="PENDING", reservation="nodemedic_c01")
    hosts.play({BROKEN: ["c01", "c02"]})
    assert (slurm.fenced, slurm.drained, len(hosts.run.errors)) == (["c01"], {}, 1)
    assert "c01" in hosts.run.errors[0]
    intruder.state = "CANCELLED"
    hosts.play({BROKEN: ["c01"]})
    assert hosts.run.errors == []


@pytest.mark.parametrize("appears", [True, False])
def test_a_fence_that_may_appear_after_its_release_is_named_and_the_next_run_clears_it(slurm, hosts, appears):
    slurm.time_out("create reservation")
    hosts.play({SLOW: ["c01"]})
    assert "c01" in hosts.run.errors[0]
    hosts.play({SLOW: ["c02"]})
    if appears:
        slurm.reserve("nodemedic_c01", "OVERLAP", "c01")
    slurm.sleep(3600)
    hosts.play({SLOW: ["c03"]})
    assert (slurm.fenced, slurm.drained, slurm.module("memory")["memory"]["fences"]) == ([], {}, {})


@pytest.mark.parametrize("is_back", [True, False])
def test_fences_whose_answer_was_lost_are_lifted_or_named(slurm, hosts, monkeypatch, is_back):
    def lossy(module, arguments, seconds):
        operation = arguments.get("operation")
        result = call(module, arguments, seconds) if is_back or operation != "release" else None
        if result is None or operation == "fence":
            raise CallError({"msg": "connection closed", "unreachable": True})
        return result

    call = hosts._on_controller
    monkeypatch.setattr(hosts, "_on_controller", lossy)
    hosts.play({SLOW: ["c01", "c02"]})
    assert (slurm.fenced, "c[01-02]" in hosts.run.errors[0]) == (([], False) if is_back else (["c01"], True))
    slurm.reservations.clear()


def test_the_fence_of_a_node_that_slurm_no_longer_has_is_named(slurm, hosts):
    slurm.reserve("nodemedic_gone", "OVERLAP")
    hosts.play({})
    assert "medic_lift=gone" in hosts.run.notes[0]
    slurm.reservations.clear()


def test_an_edit_in_service_is_undone_when_its_proof_is_cut_short(slurm, hosts):
    slurm.intercept("--name=nodemedic-proof", lambda: TIMED_OUT, times=3)
    assert (hosts.play({SLOW: ["c01"]})["c01"].verdict, hosts.undone) == (Verdict.INTERRUPTED, ["c01"])


@pytest.mark.parametrize(("cut_off", "undone"), [(set(), ["c01"]), ({"c01"}, [])])
def test_an_edit_in_service_is_undone_although_its_task_failed(hosts, cut_off, undone):
    hosts.refuses, hosts.cut_off = {("c01", "fix_sssd")}, cut_off
    hosts.play({SLOW: ["c01"]})
    assert (hosts.undone, hosts.run.errors) == (undone, [])
    assert bool(cut_off) == any("c01" in note for note in hosts.run.notes)


@pytest.mark.parametrize(
    ("then", "now", "undone"),
    [(1, 0, ["killed"]), (None, 1, ["killed"]), (None, "no room", ["killed"]), (0, "no room", []), (0, 0, [])],
)
def test_a_killed_runs_edit_in_service_is_undone_unless_a_proof_bears_it_out(slurm, hosts, then, now, undone):
    slurm.module("node_fence", run_id="killed", targets=[{"name": "c01", "causes": [SLOW.id]}])
    if then is not None:
        slurm.nodes["c01"].exit_code = then
        slurm.module("node_proof", run_id="killed", targets=[{"name": "c01"}], fenced=True)
    slurm.sleep(600)
    slurm.nodes["c01"].exit_code = int(now == 1)
    if now == "no room":
        slurm.start_job("c01", cpus=4)
    hosts.play({})
    assert (hosts.undone_runs, slurm.drained) == (undone, {})


def killed_after_its_edits(slurm, hosts, is_drained, step="prove"):
    """Return the id of a run that has edited PMIx on c01, and its hook if it is drained."""
    if is_drained:
        slurm.drain("c01")
    hosts.killed_before = step
    return hosts.play({CRASHING: ["c01"], BROKEN: ["c01"] * is_drained})


def mpi_jobs(slurm):
    return [job for job in slurm.proof_jobs if "mpirun" in job.script]


@pytest.mark.parametrize("mode", [Mode.REMEDIATE, Mode.RESUME])
@pytest.mark.parametrize("is_drained", [False, True])
@pytest.mark.parametrize("still_crashes", [False, True])
def test_a_killed_runs_edit_gets_its_own_job_from_the_next_run(slurm, hosts, mode, is_drained, still_crashes):
    killed = killed_after_its_edits(slurm, hosts, is_drained)
    slurm.nodes["c01"].fails_script = "mpirun" if still_crashes else None
    hosts.play({MENDED: ["c01"] * is_drained}, mode, nodes="c01")
    assert len(mpi_jobs(slurm)) == 1
    assert hosts.undone_runs == ([killed] if still_crashes else [])
    assert list(slurm.drained) == (["c01"] if still_crashes and is_drained else [])


def test_the_edit_of_a_run_is_not_forgotten_when_the_next_is_killed_too(slurm, hosts):
    first = killed_after_its_edits(slurm, hosts, is_drained=False)
    hosts.killed_before = "prove"
    second = hosts.play({SLOW: ["c01"]})
    slurm.nodes["c01"].fails_script = "mpirun"
    hosts.play({})
    assert hosts.undone_runs == [second, first]


def test_a_killed_runs_edit_is_undone_with_this_runs_own(slurm, hosts):
    killed = killed_after_its_edits(slurm, hosts, is_drained=False)
    slurm.nodes["c01"].exit_code = 1
    hosts.play({SLOW: ["c01"]})
    assert hosts.undone_runs == [hosts.run.id, killed]


def test_a_killed_runs_edit_is_undone_if_only_its_health_check_was_missing_and_fails(slurm, hosts):
    killed = killed_after_its_edits(slurm, hosts, is_drained=False, step="follow_up")
    hosts.unhealthy = {"c01"}
    hosts.play({})
    assert hosts.undone_runs == [killed]


def test_an_edit_that_a_killed_run_never_made_keeps_no_node_out(slurm, hosts):
    killed_after_its_edits(slurm, hosts, is_drained=True)
    slurm.nodes["c01"].fails_script = "mpirun"
    hosts.refuses = {("c01", "fix_pmix")}
    hosts.play({CRASHING: ["c01"], BROKEN: ["c01"]})
    assert (slurm.drained, mpi_jobs(slurm)) == ({}, [])


def test_a_killed_runs_edit_is_undone_although_that_run_also_started_slurmd(slurm, hosts):
    slurm.drain("c01", "Not responding")
    hosts.killed_before = "prove"
    killed = hosts.play({DEAD: ["c01"], CRASHING: ["c01"]})
    slurm.nodes["c01"].fails_script = "mpirun"
    hosts.play({}, Mode.RESUME, nodes="c01")
    assert hosts.undone_runs == [killed]


@pytest.mark.parametrize("step", ["prove", "follow_up"])
def test_an_edit_of_this_run_does_not_let_a_killed_runs_stay_unproven(slurm, hosts, step):
    slurm.nodes["c01"].fails_script = "mpirun"
    killed = killed_after_its_edits(slurm, hosts, is_drained=False, step=step)
    slurm.nodes["c01"].pends_with = "Resources"
    hosts.play({SLOW: ["c01"]})
    assert hosts.undone_runs == [hosts.run.id, killed]


def test_an_edit_does_not_stay_on_a_drained_node_that_falls_silent_before_its_job(slurm, hosts):
    def fall_silent():
        node = slurm.nodes["c01"]
        node.state, node.reason, node.stamp = "DOWN", "Not responding", f"slurm@{int(slurm.now) + 1}"

    slurm.drain("c01")
    slurm.intercept("--parsable", fall_silent)
    assert hosts.play({BROKEN: ["c01"], CRASHING: ["c01"]})["c01"].verdict is Verdict.OUT
    assert hosts.undone == ["c01"]


@pytest.mark.parametrize("host", ["c01", "portal"])
def test_a_lost_answer_does_not_lose_a_killed_runs_edit(slurm, hosts, monkeypatch, host):
    def lossy(module, arguments, seconds):
        result = call(module, arguments, seconds)
        if arguments.get("operation") == "fence":
            raise CallError({"msg": "connection closed", "unreachable": True})
        return result

    hosts.portals, hosts.killed_before, call = ["portal"], "prove", hosts._on_controller
    killed = hosts.play({CRASHING: [host]})
    with monkeypatch.context() as patch:
        patch.setattr(hosts, "_on_controller", lossy)
        hosts.play({})
    for node in slurm.nodes.values():
        node.fails_script = "mpirun"
    hosts.play({})
    assert killed in hosts.undone_runs


def test_the_scripts_of_an_unfinished_proof_are_not_shown_unasked(slurm, hosts):
    killed_after_its_edits(slurm, hosts, is_drained=False)
    assert "mpirun" not in json.dumps([slurm.module("memory"), slurm.module("cluster_info")])
    assert "mpirun" in json.dumps(slurm.module("cluster_info", with_checks=True))
    hosts.play({})


@pytest.mark.parametrize("moment", ["show nodes", "--states=RUNNING", "update ReservationName", "--parsable"])
def test_a_killed_runs_edit_is_named_and_left_on_a_node_that_a_person_takes(slurm, hosts, moment):
    killed = killed_after_its_edits(slurm, hosts, is_drained=False)
    slurm.intercept(moment, lambda: slurm.drain("c01", "DIMM B2", "root"))
    hosts.play({})
    assert (hosts.undone, killed in hosts.run.notes[-1]) == ([], True)


@pytest.fixture
def killed_on_a_portal(hosts):
    hosts.portals, hosts.killed_before = ["portal"], "prove"
    return hosts.play({CRASHING: ["portal"]})


@pytest.mark.parametrize("still_crashes", [False, True])
def test_a_killed_runs_edit_on_a_portal_is_proven_or_undone_once(slurm, hosts, killed_on_a_portal, still_crashes):
    for node in slurm.nodes.values():
        node.fails_script = "mpirun" if still_crashes else None
    assert hosts.play({})["portal"].causes == ["edit_unproven"]
    assert (len(mpi_jobs(slurm)), hosts.undone_runs) == (1, [killed_on_a_portal] if still_crashes else [])
    assert (hosts.run.stopped_causes, hosts.play({})) == ({}, {})


@pytest.mark.usefixtures("killed_on_a_portal")
def test_a_killed_runs_edit_that_fails_and_cannot_be_undone_fails_the_run(slurm, hosts):
    for node in slurm.nodes.values():
        node.fails_script = "mpirun"
    hosts.cut_off = {"portal"}
    hosts.play({})
    assert "could not be undone" in hosts.run.errors[0]


@pytest.mark.usefixtures("killed_on_a_portal")
def test_a_portals_edit_that_its_own_run_has_proven_since_the_diagnosis_is_left_alone(slurm, hosts, monkeypatch):
    def finish_first(module, arguments, seconds):
        if arguments.get("operation") == "fence":
            slurm.module("node_release", run_id=hosts.run.plans[0].left_behind.run_id, nodes=[], hosts=["portal"])
        return call(module, arguments, seconds)

    call = hosts._on_controller
    monkeypatch.setattr(hosts, "_on_controller", finish_first)
    assert (hosts.play({})["portal"].hold.code, hosts.undone) == (HoldCode.CHANGED, [])


@pytest.mark.usefixtures("killed_on_a_portal")
def test_a_run_does_not_close_another_runs_record_of_a_portal(slurm):
    slurm.module("node_release", run_id="another", nodes=[], hosts=["portal"])
    assert list(slurm.module("memory")["memory"]["unproven"]) == ["portal"]


def test_an_edit_whose_own_job_never_starts_does_not_stay_on_a_drained_node(slurm, hosts):
    slurm.drain("c01")
    slurm.nodes["c01"].pends_with = "Resources"
    assert hosts.play({BROKEN: ["c01"], CRASHING: ["c01"]})["c01"].verdict is Verdict.UNTESTED
    assert hosts.undone == ["c01"]


@pytest.mark.parametrize(("trouble", "drained"), [("cut_off", {}), ("unhealthy", {"c01": "Not responding"})])
def test_a_started_node_is_not_drained_because_its_health_check_could_not_run(slurm, hosts, trouble, drained):
    setattr(hosts, trouble, {"c01"})
    hosts.play({DEAD: ["c01"]})
    assert slurm.drained == drained


@pytest.mark.parametrize("moment", ["--parsable", "create reservation"])
def test_a_secret_in_a_reason_reaches_no_field_of_the_report(slurm, hosts, moment):
    slurm.intercept(moment, lambda: slurm.drain("c01", "BMC password=hunter2", "root"))
    hosts.play({SLOW: ["c01"]})
    assert "hunter2" not in json.dumps(build_report(hosts.run))
    assert "hunter2" not in quote_reason(hosts.play({})["c01"].host)[0].text


def test_a_reason_that_may_have_replaced_a_persons_holds_its_node(slurm, hosts):
    slurm.drain("c01", "Kill task failed", "root")
    assert hosts.play({})["c01"].hold.code is HoldCode.HISTORY_UNKNOWN


@pytest.fixture
def killed(slurm):
    """Leave the lock, and a fence on c04, of a run on this machine whose process has ended."""
    holder = f"{lock_owner.own_identity().split()[0]} {2**31}"
    slurm.module("node_fence", run_id="killed", holder=holder, targets=[{"name": "c04"}])


@pytest.mark.usefixtures("killed")
def test_a_reboot_does_not_wait_for_a_dead_runs_lock(slurm, hosts):
    slurm.config["RebootProgram"] = "/sbin/reboot"
    slurm.drain("c01")
    hosts.play({STUCK: ["c01"]}, exclude="c04", lock_wait=1)
    assert "scontrol reboot c01" in slurm.calls
    slurm.reservations.clear()


@pytest.mark.usefixtures("killed")
def test_lifting_a_fence_does_not_wait_for_a_dead_runs_lock(hosts):
    hosts.play({}, exclude="c04", lift="c04", lock_wait=1)
    assert "Lifted: c04" in state.adjust(hosts.run, Controller(hosts._on_controller, hosts.run))


@pytest.mark.parametrize(("seconds", "hold"), [(100, None), (1000, HoldCode.LOCKED)])
def test_another_runs_long_proof_is_waited_for_up_to_medic_lock_wait(slurm, hosts, monkeypatch, seconds, hold):
    slurm.drain("c01")
    ends = slurm.now + seconds
    monkeypatch.setattr(store, "_try_lock", lambda _descriptor: slurm.now > ends)
    plan = hosts.play({BROKEN: ["c01"]}, lock_wait=300)["c01"]
    assert (plan.hold and plan.hold.code, list(slurm.drained)) == (hold, ["c01"] if hold else [])
