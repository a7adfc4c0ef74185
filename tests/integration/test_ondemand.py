"""A portal's files, read by real Ruby, and its sessions, run by real Slurm."""

import json
import shlex

import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._ondemand.repair import WantedEdit, cured
from ansible_collections.nodemedic.slurm.plugins.module_utils._ondemand.wrapper import defect, render
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.snapshot import Snapshot
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.variables import load_settings
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._subjects.ondemand import proof
from lab.faults import FAULTS
from lab.faults import ondemand as portal
from lab.faults.ondemand import CLUSTER_FILE, CLUSTERS, CONFIG
from lab.pausing import paused_before

UNSET = "unset SLURM_EXPORT_ENV"
SLURM = 'v2:\n  job:\n    adapter: "slurm"\n'
SECRET = "sesame-3141"
APP = "/var/www/ood/apps/sys/boxed/submit.yml.erb"
OWN_WRAPPER = "<% File.write('/tmp/rendered', '') %>\nbatch_connect:\n  script_wrapper: |\n    module purge\n    %s\n"


def findings_by_file(run, cause):
    return {item["details"].get("path"): item for item in run.report["findings"] if item["cause"] == cause}


def ruby(cluster, program, data):
    command = ["ruby", "-Ku", "-ryaml", "-rjson", "-e", f"puts JSON.dump(JSON.parse(STDIN.read).map {{ {program} }})"]
    return json.loads(cluster.sh("ctl", shlex.join(command), stdin=json.dumps(data)))


def test_srun_in_a_desktop_gets_its_environment_back(each_cluster):
    cluster = each_cluster
    FAULTS["desktop_srun"].inject(cluster, "c01")
    other, managed = f"{CLUSTERS}/other.yml", f"{CLUSTERS}/managed.yml"
    elsewhere = (
        f'{SLURM}    cluster: other\n  batch_connect:\n    vnc: {{script_wrapper: "export TOKEN={SECRET}\\n%s"}}\n'
    )
    cluster.write("ctl", other, elsewhere.replace("\n", "\r\n"), 0o664)
    cluster.write("ctl", managed, f"# Managed by Puppet\n{SLURM}")
    cluster.write("ctl", APP, OWN_WRAPPER)
    # With this, a proof that made slurmd log in as nobody would drain its node.
    cluster.configure("SchedulerParameters=batch_sched_delay=0,sched_interval=1,requeue_setup_env_fail")

    run = cluster.play("remediate", limit="ctl,c01", diff=True, verbosity=3)

    found = findings_by_file(run, "step_env_lost")
    assert {path: item["outcome"] for path, item in found.items()} == {
        CLUSTER_FILE: "repaired",
        other: "repaired",
        managed: "held",
        None: "reported",
    }
    assert found[CLUSTER_FILE]["proof"].startswith("proven by job")
    assert "as nobody" in found[CLUSTER_FILE]["proof"]
    assert found[other]["proof"].startswith("repaired, not proven")
    assert f"+        {UNSET}" in found[managed]["patch"]
    assert "Restart Web Server" in run.stdout
    assert SECRET not in run.stdout + json.dumps(run.report)
    assert cluster.read("ctl", managed).decode() == f"# Managed by Puppet\n{SLURM}"
    assert cluster.read("ctl", APP).decode() == OWN_WRAPPER
    assert cluster.sh("ctl", f"stat -c %a {other}; ls /tmp/rendered", check=False) == "664"
    assert f"TOKEN={SECRET}\n{UNSET}\nBODY" in portal.job_script(cluster, "BODY", path=other)
    assert not any(cluster.node(node).drained for node in cluster.nodes)
    FAULTS["desktop_srun"].verify(cluster, "c01")

    own_choice = """
        export KEPT=yes DROPPED=yes
        srun --export=KEPT /bin/sh -c 'echo "kept=$KEPT dropped=$DROPPED"'
        sbatch --wait --export=NONE --mem=100 --output=/shared/nested.out --wrap 'srun bash -c true'
        cat /shared/nested.out
    """
    output = portal.session(cluster, "c01", own_choice)
    assert "kept=yes dropped=\n" in output
    assert portal.EXECVE_ERROR in output

    again = cluster.play("remediate", limit="ctl")
    assert again.changed == 0
    assert set(findings_by_file(again, "step_env_lost")) == {managed, None}


def test_check_mode_only_shows_and_a_repair_that_does_not_work_fails_its_proof(cluster):
    # Only a job can tell that the site's own file outranks the line that is added.
    config = CONFIG.replace("module purge", "source /shared/site.sh")
    portal.install_portal(cluster, "c01", config)
    cluster.write("ctl", "/shared/site.sh", "export SRUN_EXPORT_ENV=NONE\n")

    planned = cluster.play("remediate", limit="ctl", check=True, diff=True)
    assert planned.finding("ctl", "step_env_lost")["outcome"] == "planned"
    assert f"+        {UNSET}" in planned.stdout
    assert cluster.read("ctl", CLUSTER_FILE).decode() == config

    finding = cluster.play("remediate", {"medic_canary_user": "bob"}, limit="ctl").finding("ctl", "step_env_lost")
    assert finding["outcome"] == "failed"
    assert "its step still had no environment" in finding["why"]


def test_the_next_run_undoes_a_killed_runs_edit_that_fails_its_proof_and_keeps_one_that_passes(new_cluster):
    cluster = new_cluster(nodes=2, profile="production", busy=1)
    config = CONFIG.replace("module purge", "source /shared/site.sh")
    portal.install_portal(cluster, "c02", config)
    settings = {"medic_canary_user": "canary"}

    def killed_and_finished(site_file):
        cluster.write("ctl", "/shared/site.sh", site_file)
        with paused_before(cluster, "Resume behind the fence and run the proof jobs", settings, limit="ctl") as play:
            play.kill()
        assert UNSET in cluster.read("ctl", CLUSTER_FILE).decode()
        return cluster.play("remediate", settings, limit="ctl").finding("ctl", "edit_unproven")

    assert killed_and_finished("export SRUN_EXPORT_ENV=NONE\n")["result"] == "undone"
    assert cluster.read("ctl", CLUSTER_FILE).decode() == config

    assert killed_and_finished("true\n")["proof"].startswith("proven by job")
    assert UNSET in cluster.read("ctl", CLUSTER_FILE).decode()
    assert "edit_unproven" not in cluster.play("diagnose", limit="ctl").causes("ctl")


def guard_by_remediate(cluster, _folder):
    settings = {"medic_ondemand_home_fallback": "/home/%u"}
    run = cluster.play("remediate", settings, limit="ctl,c01")
    for cause in ("step_env_lost", "ondemand_home_unguarded"):
        assert run.finding("ctl", cause)["outcome"] == "repaired"
    assert "(the HOME guard in lab's vnc wrapper)" in run.finding("ctl", "ondemand_home_unguarded")["proof"]


def guard_by_the_role_alone(cluster, folder):
    playbook = folder / "site.yml"
    playbook.write_text("- {hosts: ondemand, gather_facts: false, roles: [nodemedic.slurm.fix_job_env]}\n")
    repairs = [{"path": CLUSTER_FILE, "fixes": ["step_env", "home_guard"]}]
    assert cluster.play(playbook, {"medic_repairs": repairs, "medic_ondemand_home_fallback": "/home/%u"}).changed == 1


@pytest.mark.parametrize(
    ("suite", "add_guard"), [("bookworm", guard_by_the_role_alone), ("trixie", guard_by_remediate)]
)
def test_the_guard_gives_a_session_its_home_and_profile(cluster_of, tmp_path, suite, add_guard):
    cluster = cluster_of(suite)
    portal.install_portal(cluster, "c01")
    cluster.write("c01", "/home/bob/.bash_profile", "exit 0\n")
    cluster.write("c01", "/home/alice/.bash_profile", ". /etc/profile\nexport HOME=/shared\n")
    show = "srun bash -c 'echo \"has: $HOME $USER ${PATH%%:*} $(module list)\"'"
    assert "home:\n" in portal.session(cluster, "c01", 'echo "home:$HOME"', user="bob")

    add_guard(cluster, tmp_path)

    output = portal.session(cluster, "c01", show, user="bob")
    assert output.startswith("module purge\n")  # the wrapper's own command has the profile too
    assert "has: /home/bob bob /opt/site/bin module list" in output
    assert "has: /shared alice" in portal.session(cluster, "c01", show)

    cluster.sh("c01", "sed -i /^bob:/d /etc/passwd")
    assert "home:/home/bob\n" in portal.session(cluster, "c01", 'echo "home:$HOME"', user="bob")
    cluster.sh("c01", "chown root /home/bob")
    assert "home:unset\n" in portal.session(cluster, "c01", 'echo "home:${HOME-unset}"', user="bob")


def test_the_proof_tells_the_faults_apart(cluster):
    cluster.write("c01", "/home/bob/.bash_profile", "exit 0\n")
    guarded = cured(SLURM, WantedEdit(["home_guard"]))
    [guard] = ruby(
        cluster, '|text| YAML.safe_load(text).dig("v2", "batch_connect", "vnc", "script_wrapper")', [guarded]
    )
    boxed = f"cat >inner.sh <<'END'\n{UNSET}\n%s\nEND\nbash inner.sh\nexit 7"
    trials = [
        (proof.step_checks, "alice", f"{UNSET}\n%s", None),
        (proof.step_checks, "alice", "%s", "its step still had no environment"),
        (proof.step_checks, "nobody", "%s", "its step still had no environment"),
        (proof.step_checks, "bob", f"{UNSET}\n%s", "no login environment"),
        (proof.step_checks, "nobody", boxed, None),
        (proof.step_checks, "nobody", "exit 0\n%s", "did not reach"),
        (proof.guard_checks, "nobody", guard, None),
        (proof.guard_checks, "nobody", "%s", "did not bring back HOME"),
    ]
    jobs = []
    for checks, user, wrapper, _meaning in trials:
        site = Snapshot(load_settings({"medic_canary_user": user}))
        [check] = checks("lab", {"vnc": {"header": "", "wrapper": wrapper}}, site)
        command = shlex.join(["sbatch", "--parsable", "--chdir=/", "--output=/dev/null", "--mem=100", *check.args])
        jobs.append((check, cluster.sh("ctl", command, user=user, stdin=check.script)))
    cluster.wait_until(lambda: not cluster.sh("ctl", "squeue --noheader"), "the proof jobs to end")

    for (check, job), (*_, meaning) in zip(jobs, trials, strict=True):
        code = cluster.sh("ctl", rf"scontrol show job {job} | grep -oP '\sExitCode=\K\d+'")
        assert meaning in check.exit_codes[code] if meaning else code == "0"


def test_ruby_reads_every_style_as_the_editor_does(each_cluster):
    styles = [
        "|\n        module purge\n        %s\n",
        "|-2\n        if true; then\n          %s\n        fi",
        ">\n        module\n        purge\n\n        %s\n",
        '"echo \\"100%%\\"\\n%s" # kept\n',
        "'echo ''é''\n\n        %s'\n",
        "module purge\n\n        %s\n",
        "\n",
    ]
    files = [f"{SLURM}  batch_connect:\n    vnc:\n      script_wrapper: {style}" for style in styles]
    files += [SLURM, '{"v2": {"job": {"adapter": "slurm"}, "batch_connect": {"vnc": {"min_port": 4}}}}']
    files += [text.replace("\n", "\r\n") for text in files] + [f"\ufeff# saved on Windows\n{SLURM}"]
    edited = [cured(text, WantedEdit(["step_env"])) for text in files]
    fill = '|text| %w[basic vnc].map { |name| (YAML.safe_load(text).dig("v2", "batch_connect", name, "script_wrapper")'
    fill += ' || "%s\\n") % "BODY" }'
    for old, new in zip(ruby(each_cluster, fill, files), ruby(each_cluster, fill, edited), strict=True):
        for before, after in zip(old, new, strict=True):
            indent = "  " if "  BODY" in before else ""
            assert after == before.replace("BODY", f"{UNSET}\n{indent}BODY")

    wrappers = [
        "%s",
        "%%s\n%s",
        "a%\n%s",
        "%1$s\n%1$s",
        "%s\n%s",
        "date +%F\n%s",
        "${x%.*}\n%s",
        "100% sure\n%s",
        "%s%",
    ]
    expected = [None if defect(wrapper) else render(wrapper, "BODY") for wrapper in wrappers]
    assert ruby(each_cluster, '|text| text % "BODY" rescue nil', wrappers) == expected
