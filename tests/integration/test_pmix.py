"""The PMIx fault on real daemons: Slurm 22.05 with libpmix 5.0.6, and Slurm 24.11 as the control."""

import pytest

from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects.pmix import canary_job
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects.pmix.canary import canary
from lab import pmix
from lab.fault import expect_drained, expect_in_service
from lab.faults import FAULTS
from lab.pausing import paused_before
from lab.plays import write_module_playbook
from lab.pmix import MPI_CONF
from lab.staging import break_epilog

SHMEM = "pmix_shmem_permission"
HASH = {"variables": "PMIX_MCA_gds=hash"}
LINE = "PMIxEnv=PMIX_MCA_gds=hash\n"


@pytest.fixture(autouse=True)
def _libraries(_needs_root):
    reason = pmix.unavailable(pmix.FAULTY) or pmix.unavailable(pmix.HANGING)
    if reason:
        pytest.skip(reason)


def has_conf(cluster, host):
    return bool(cluster.sh(host, f"ls {MPI_CONF}", check=False))


def slurmd_pid(cluster, node):
    return cluster.sh(node, "systemctl show --property=MainPID --value slurmd")


def set_hash_everywhere(cluster):
    run = cluster.play(write_module_playbook(cluster.layout, "slurm_compute", "mpi_conf_env", HASH))
    ended = [event["event_data"] for event in run.events if event["event"] in ("runner_on_ok", "runner_on_failed")]
    return {data["host"]: data["res"] for data in ended}


def proof_exit_code(cluster, node, user="nobody", library=None):
    check = canary(library or pmix.opened_path(cluster), 4, user, "/no/such/python", "/usr/bin")
    script = f"sbatch --quiet --wait --nodelist={node} --chdir=/ --output=/dev/null; echo $?"
    return int(cluster.sh("ctl", script, user=user, stdin=check.script))


def test_remediate_cures_what_it_may_and_a_second_run_changes_nothing(new_cluster):
    cluster = new_cluster("bookworm", nodes=7, slurm_conf="ReturnToService=2")
    plain, busy, stock, down, managed, unread, cured = cluster.nodes
    site = b'# ours\r\nPMIxTimeout=120\r\npmixenv = "UCX_TLS=tcp;PMIx_MCA_gds=hash" # why\r\n'
    cluster.write(plain, MPI_CONF, site)
    cluster.write(managed, MPI_CONF, "# Ansible managed\nPMIxEnv=PMIX_MCA_gds=^shmem\n")
    for node in (plain, busy, down, managed, unread, cured):
        pmix.install(cluster, node)
    for node in (unread, cured):
        cluster.write(node, MPI_CONF, LINE)
    cluster.sh(cured, "systemctl reload slurmd")
    assert pmix.SEGFAULT in pmix.run_client(cluster, unread)
    assert proof_exit_code(cluster, plain) == canary_job.CRASHED
    cluster.sh("ctl", f"scontrol update NodeName={down} State=DOWN Reason='new cable'")
    waits = "srun -n1 sh -c 'until [ -e /shared/go ]; do sleep 0.2; done'"
    job = cluster.submit(busy, waits, options="--exclusive")
    cluster.wait_until(lambda: cluster.job_state(job) == "RUNNING", "the job to start")

    run = cluster.play("remediate")

    assert run.rc == 0
    assert run.causes(stock) == run.causes(cured) == set()
    assert run.causes(plain) == run.causes(managed) == {SHMEM, "pmix_setting_ignored"}
    for node in (plain, unread):
        assert "as nobody (a PMIx client" in run.finding(node, SHMEM)["proof"]
    assert run.finding(busy, SHMEM)["proof"].startswith("repaired, not proven")
    assert cluster.read(plain, MPI_CONF) == site.replace(b'hash"', b'hash;PMIX_MCA_gds=hash"')
    assert run.finding(managed, SHMEM)["outcome"] == run.finding(down, SHMEM)["outcome"] == "held"
    assert "PMIxEnv=PMIX_MCA_gds=hash" in run.finding(managed, SHMEM)["patch"]
    assert b"^shmem" in cluster.read(managed, MPI_CONF)
    assert cluster.node(down).state == "DOWN"
    assert not has_conf(cluster, down)
    assert "23.02.3" in run.stdout
    cluster.sh("ctl", "touch /shared/go")
    cluster.wait_until(lambda: cluster.job_state(job) == "COMPLETED", "the job that ran meanwhile to complete")
    assert all(pmix.works(cluster, node) for node in (plain, busy, unread, cured))
    assert cluster.reservations() == []

    again = cluster.play("remediate", limit=f"{plain},{busy},{unread}")
    assert (again.changed, again.report["findings"]) == (0, [])


def test_the_next_run_proves_or_undoes_a_killed_runs_edit_with_its_own_job(new_cluster):
    cluster = new_cluster("bookworm", nodes=3, profile="production", busy=1)
    settings = {"medic_canary_user": "canary"}
    _busy, cured, drained = cluster.nodes
    for node in (cured, drained):
        pmix.install(cluster, node)
    break_epilog(cluster, drained)

    def killed_and_finished(node, meanwhile):
        with paused_before(cluster, "Resume behind the fence and run the proof jobs", settings, limit=node) as play:
            play.kill()
        assert cluster.read(node, MPI_CONF).decode() == LINE
        cluster.sh(node, meanwhile)
        return cluster.play("remediate", settings, limit=node)

    assert "a PMIx client" in killed_and_finished(cured, "true").finding(cured, "fence_left")["proof"]
    assert pmix.works(cluster, cured)

    # Only a PMIx client fails on this.
    run = killed_and_finished(drained, "cd ~canary; mkdir -m 755 .pmix; echo ptl=none >.pmix/mca-params.conf")
    assert "its PMIx client still fails" in run.finding(drained, "hook_not_executable")["proof"]
    assert not has_conf(cluster, drained)
    expect_drained(cluster, drained, "Epilog error")
    assert not [name for name in cluster.reservations() if name.startswith("nodemedic")]


def test_configless_is_cured_once_the_admin_reconfigures(new_cluster):
    cluster = new_cluster("bookworm", nodes=1, configless=True)
    FAULTS["pmix_shmem"].inject(cluster, "c01")

    without_controller = cluster.play("remediate", limit="c01")
    assert "not in this run" in without_controller.finding("c01", SHMEM)["why"]
    assert not has_conf(cluster, "ctl")
    assert "is configless" in cluster.module("c01", "mpi_conf_env", HASH)["msg"]

    run = cluster.play("remediate")
    assert run.finding("ctl", SHMEM)["proof"].startswith("repaired, not proven")
    assert "scontrol reconfigure" in run.stdout
    assert cluster.read("ctl", MPI_CONF).decode() == LINE
    assert pmix.SEGFAULT in pmix.run_client(cluster, "c01")

    cluster.sh("ctl", "scontrol reconfigure")
    cluster.wait_until(lambda: pmix.works(cluster, "c01"), "the workaround to arrive")
    again = cluster.play("remediate")
    assert (again.changed, again.report["findings"]) == (0, [])


def test_look_alikes_on_a_fixed_slurm_are_named_and_left_alone(new_cluster):
    cluster = new_cluster("trixie", nodes=5, slurm_conf="MpiDefault=pmix")
    control, hanging, missing, upgraded, psec = cluster.nodes
    pmix.install(cluster, control)
    pmix.install(cluster, hanging, pmix.HANGING)
    FAULTS["pmix_library_missing"].inject(cluster, missing)
    cluster.write(upgraded, MPI_CONF, LINE)
    cluster.write(psec, MPI_CONF, "PMIxEnv=PMIX_MCA_psec=munge\n")
    pmix.install(cluster, psec)
    assert pmix.works(cluster, control)

    run = cluster.play("remediate")

    assert {node: run.causes(node) for node in cluster.nodes} == {
        control: set(),
        hanging: {"pmix_hang"},
        missing: {"pmix_library_missing"},
        upgraded: {"pmix_workaround_removable"},
        psec: {"pmix_psec_mismatch"},
    }
    assert run.changed == 0

    # Even where PMIx is the default, the proof of a resume starts no step that would leave the node stuck.
    cluster.sh("ctl", f"scontrol update NodeName={missing} State=DRAIN Reason=checking")
    assert cluster.play("resume", {"medic_nodes": missing}).node(missing)["decision"] == "resumed"
    assert b"launch task" not in cluster.read(missing, "/var/log/slurm/slurmd.log")


def test_workarounds_elsewhere_count_and_a_library_nobody_uses_may_be_absent(new_cluster):
    cluster = new_cluster("bookworm", nodes=4, slurm_conf="PartitionName=defq Nodes=c0[1-3] Default=YES")
    environment, parameters, excluded, without = cluster.nodes
    cluster.write(environment, "/etc/default/slurmd", "PMIX_MCA_gds=hash\n")
    cluster.write(excluded, MPI_CONF, "PMIxEnv=PMIX_MCA_gds=^shmem2\n")
    for node in (environment, parameters, excluded):
        pmix.install(cluster, node)
    cluster.sh(parameters, f"echo 'gds = hash' >> /opt/pmix-{pmix.FAULTY}/etc/pmix-mca-params.conf")
    FAULTS["pmix_library_missing"].inject(cluster, without)

    assert cluster.play("diagnose").report["findings"] == []
    assert all(pmix.works(cluster, node) for node in (environment, parameters, excluded))
    assert proof_exit_code(cluster, parameters, user="root") == canary_job.AS_ROOT
    assert proof_exit_code(cluster, parameters, library="/gone/libpmix.so") == canary_job.CANNOT_LOAD


def test_module_refuses_a_reload_that_would_do_harm(each_cluster):
    cluster = each_cluster
    half_edited, down, stopped, unloaded = cluster.nodes
    cluster.configure("ReturnToService=2")
    cluster.sh(half_edited, "echo 'SlurmdTimeou' >> /etc/slurm/slurm.conf")
    cluster.sh("ctl", f"scontrol update NodeName={down} State=DOWN Reason='new cable'")
    cluster.sh(stopped, "systemctl stop slurmd")
    FAULTS["pmix_library_missing"].inject(cluster, unloaded)
    pid = slurmd_pid(cluster, half_edited)

    results = set_hash_everywhere(cluster)

    assert "does not parse" in results[half_edited]["msg"]
    assert "could return it to service" in results[down]["msg"]
    assert "no PMIx plugin" in results[unloaded]["msg"]
    assert (results[stopped]["changed"], results[stopped]["reloaded"]) == (True, False)
    assert [node for node in cluster.nodes if has_conf(cluster, node)] == [stopped]
    assert (slurmd_pid(cluster, half_edited), slurmd_pid(cluster, stopped)) == (pid, "0")
    assert cluster.node(down).state == "DOWN"


def test_module_reloads_each_node_that_shares_a_file_once(each_cluster):
    cluster = each_cluster
    cluster.write("c01", "/shared/mpi.conf", 'PMIxEnv="A=b c"\n')
    for node in ("c01", "c02"):
        cluster.sh(node, f"ln -s /shared/mpi.conf {MPI_CONF}")

    assert cluster.module("c01", "mpi_conf_env", HASH)["reloaded"]
    second = cluster.module("c02", "mpi_conf_env", HASH)

    assert (second["changed"], second["reloaded"], "patch" in second) == (True, True, False)
    assert cluster.sh("ctl", "srun --mpi=pmix -w c01,c02 printenv PMIX_GDS_MODULE").split() == ["hash", "hash"]
    assert not cluster.module("c02", "mpi_conf_env", HASH)["changed"]

    assert [cluster.module("c01", "file_rollback", {"run_id": "manual"})["changed"] for _time in "12"] == [True, False]
    assert cluster.sh("ctl", "srun --mpi=pmix -w c01 sh -c 'echo gds=$PMIX_MCA_gds'") == "gds="


def test_module_leaves_slurmd_running_when_a_reload_goes_wrong(cluster_of):
    cluster = cluster_of("bookworm")
    dies, dies_unedited, cannot_reload, lost_library = cluster.nodes
    cluster.write(dies, MPI_CONF, "PMIxTimeout=120\n")
    cluster.write(dies_unedited, MPI_CONF, LINE)
    for node in (dies, dies_unedited, cannot_reload):
        command = "" if node == cannot_reload else "ExecReload=/bin/kill -TERM $MAINPID\n"
        cluster.write(node, "/etc/systemd/system/slurmd.service.d/reload.conf", f"[Service]\nExecReload=\n{command}")
        cluster.sh(node, "systemctl daemon-reload")
    cluster.sh(lost_library, f"rm {pmix.opened_path(cluster)}")
    assert f"+{LINE}" in cluster.module(dies, "mpi_conf_env", HASH, check=True)["patch"]

    results = set_hash_everywhere(cluster)

    assert "runs again on the old" in results[dies]["msg"]
    assert "started again" in results[dies_unedited]["msg"]
    assert "not run by a systemd unit that can reload" in results[cannot_reload]["msg"]
    assert "can no longer load" in results[lost_library]["msg"]
    assert cluster.read(dies, MPI_CONF) == b"PMIxTimeout=120\n"
    for node in (dies, dies_unedited):
        expect_in_service(cluster, node)
