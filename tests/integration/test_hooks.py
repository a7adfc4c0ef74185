"""Finding and repairing hooks, wherever and however a site keeps them."""

import json
import struct
import subprocess

import jsonschema

from lab import checkout
from lab.faults import hooks
from lab.host_files import HEALTHY_HOOK
from lab.staging import EPILOG, FAILING_HOOK, PROLOG, break_epilog, footprint, let_jobs_drain

SCHEMA = json.loads((checkout.ROOT / "docs/report.schema.json").read_text())


def test_every_fault_is_diagnosed_planned_and_cured_or_held(new_cluster):
    """On the oldest Slurm and ansible-core; Molecule has the same faults on the newest."""
    cluster = new_cluster("bookworm", nodes=len(hooks.FAULTS) + 1)
    faults = dict(zip(cluster.nodes, hooks.FAULTS, strict=False))
    for node, fault in faults.items():
        fault.inject(cluster, node)
    before = footprint(cluster)

    diagnosis = cluster.play("diagnose")
    assert (diagnosis.rc, diagnosis.changed) == (0, 0)
    assert {finding["outcome"] for finding in diagnosis.report["findings"]} == {"reported"}
    for node in cluster.hosts:
        assert diagnosis.causes(node) == ({faults[node].cause} - {None} if node in faults else set())

    plan = cluster.play("remediate", check=True, diff=True)
    for line in ("new mode 0755", "-#!/bin/bash^M", "-<BOM>#!/bin/bash", "+#!/bin/bash", "+export WLM=slurm"):
        assert line in plan.stdout
    assert footprint(cluster) == before

    run = cluster.play("remediate")
    for node, fault in faults.items():
        assert plan.node(node)["decision"] == ("planned" if fault.cured else "held")
        assert run.node(node)["decision"] == ("resumed" if fault.cured else "held")
        assert not fault.cause or run.finding(node, fault.cause)["outcome"] == ("repaired" if fault.cured else "held")
        fault.verify(cluster, node)
    assert "hook_crlf  c[02-03]  repaired, proven, resumed" in run.stdout
    assert cluster.read("c02", EPILOG) == cluster.read("c03", EPILOG) == HEALTHY_HOOK.encode()
    assert "prolog.sh" in cluster.sh("c02", "ls -A /etc/slurm")
    assert cluster.sh("c02", "ls -A /etc/slurm") == cluster.sh("c13", "ls -A /etc/slurm")
    assert [job["user"] for job in run.report["held_jobs"]] == ["alice"]
    assert run.report["held_jobs"][0]["id"] in run.finding("c06", "hook_not_executable")["evidence"][-1]["text"]
    for played in (diagnosis, plan, run):
        jsonschema.validate(played.report, SCHEMA)

    assert cluster.play("remediate").changed == 0


def test_globs_several_lines_and_includes(cluster):
    for host in cluster.hosts:
        cluster.sh(host, "mkdir /etc/slurm/epilog.d")
        cluster.write(host, "/etc/slurm/epilog.d/10-clean", HEALTHY_HOOK, 0o755)
        cluster.write(
            host, "/etc/slurm/lab-hooks.conf", f"epilog = {EPILOG} # first\nEPILOG=\\\n/etc/slurm/epilog.d/*\n"
        )
    cluster.configure("Epilog=\nInclude %c-hooks.conf")
    cluster.write("c01", "/etc/slurm/epilog.d/10-clean", HEALTHY_HOOK.replace("\n", "\r\n"), 0o755)
    cluster.write("c02", "/etc/slurm/epilog.d/20-switched-off", HEALTHY_HOOK, 0o644)
    cluster.write("c03", "/etc/slurm/epilog.d/10-clean.bak", HEALTHY_HOOK, 0o644)
    cluster.write("c04", "/etc/slurm/epilog.d/10-clean.rpmnew", HEALTHY_HOOK, 0o755)
    let_jobs_drain(cluster, "c01", "c02", "c03")
    before = footprint(cluster, "c02", "c03", "c04")

    run = cluster.play("remediate")

    assert run.node("c01")["decision"] == "resumed"
    assert cluster.sh("c01", "ls -A /etc/slurm/epilog.d") == "10-clean"
    assert "switched it off" in run.node("c02")["why"]
    assert run.causes("c03") == run.causes("c04") == {"hook_stray_file"}
    assert footprint(cluster, "c02", "c03", "c04") == before


def test_before_24_05_only_the_last_line_counts(cluster_of):
    cluster = cluster_of("bookworm")
    cluster.configure(f"Epilog=/etc/slurm/retired.sh\nEpilog={EPILOG}")
    cluster.run_job("c01")
    assert not cluster.node("c01").drained
    assert cluster.play("diagnose", limit="c01").report["findings"] == []


def test_rotated_logs_and_a_fault_that_someone_has_mended(cluster):
    break_epilog(cluster, "c01", "c02", "c03")
    break_epilog(cluster, "c04", script=FAILING_HOOK, mode=0o755)
    log = "/var/log/slurm/slurmd.log"
    cluster.sh("c01", f"chmod +x {EPILOG}; gzip < {log} > {log}.2.gz; : > {log}")
    cluster.sh("c02", f"chmod +x {EPILOG}; mv {log} {log}-20261230")
    cluster.sh("c03", f"chmod +x {EPILOG}; : > {log}")
    cluster.write("c04", EPILOG, HEALTHY_HOOK, 0o755)

    run = cluster.play("remediate", {"medic_since": "1s"})

    assert [run.node(node)["decision"] for node in cluster.nodes] == ["resumed", "resumed", "held", "held"]
    assert run.finding("c01", "hook_not_executable")["evidence"][0]["source"] == f"{log}.2.gz"
    assert run.finding("c03", "hook_failure_unexplained")["confidence"] == "possible"
    assert "GPU 3 has fallen off the bus" in run.node("c04")["why"]
    assert [cluster.node(node).drained for node in cluster.nodes] == [False, False, True, True]


def test_the_journal_and_slurm_outside_the_path(each_cluster):
    cluster = each_cluster
    # One logs through syslog, and the other to stderr, which the journal splits into lines.
    cluster.configure("SlurmdLogFile=\n" + ("SlurmdSyslogDebug=info" if cluster.suite == "bookworm" else ""))
    for host, daemon in (("ctl", "slurmctld"), ("c01", "slurmd")):
        cluster.sh(
            host,
            f"""set -e
            mkdir -p /srv/wlm/bin /srv/wlm/sbin /srv/conf /etc/systemd/system/{daemon}.service.d
            cp /usr/sbin/{daemon} /srv/wlm/sbin/; cp /etc/slurm/*.conf /srv/conf/
            printf '[Service]\\nEnvironment=SLURM_CONF=/srv/conf/slurm.conf\\nExecStart=\\nExecStart=%s\\n' \
                "$(grep -oP '^ExecStart=\\K.*' /lib/systemd/system/{daemon}.service | sed s,/usr/,/srv/wlm/,)" \
                > /etc/systemd/system/{daemon}.service.d/elsewhere.conf
            systemctl daemon-reload; systemctl restart {daemon}""",
        )
    cluster.sh("c01", "rm /usr/sbin/slurmd; sed -i /^Epilog/d /etc/slurm/slurm.conf")
    chatty = 'echo starting\n[ -n "$WLM" ] && exit 0\necho "Cannot determine a workload manager name"\nexit 7\n'
    break_epilog(cluster, "c01", script=f"#!/bin/bash\n{chatty}", mode=0o755)
    tools = "scontrol sbatch squeue scancel"
    cluster.sh("ctl", f"cd /usr/bin; mv {tools} /srv/wlm/bin/")

    run = cluster.play("remediate", limit="c01")

    cluster.sh("ctl", f"cd /srv/wlm/bin; cp {tools} /usr/bin/")
    assert {item["source"] for item in run.finding("c01", "hook_env_missing")["evidence"]} == {EPILOG, "journal"}
    assert run.node("c01")["decision"] == "resumed"
    assert not cluster.node("c01").drained


def test_configless(new_cluster):
    cluster = new_cluster("trixie", nodes=2, configless=True)
    cluster.configure("Prolog=prolog.sh")
    break_epilog(cluster, "c01")
    cluster.sh("c02", "sed -i 's/$/\\r/' /run/slurm/conf/prolog.sh")
    let_jobs_drain(cluster, "c02")

    run = cluster.play("remediate")

    assert run.causes("c01") == {"hook_not_executable"}
    assert not cluster.node("c01").drained
    assert "configless cache" in run.node("c02")["why"]
    assert b"\r" in cluster.read("c02", "/run/slurm/conf/prolog.sh")


def test_a_hook_on_a_shared_file_system_keeps_its_link_and_attributes(cluster):
    needs_wlm = '#!/bin/bash\r\n[ -n "$WLM" ] || true\r\nexit 0\r\n'
    cluster.sh("ctl", "chmod 755 /shared; mkdir /shared/hooks")
    cluster.write("ctl", "/shared/hooks/epilog", needs_wlm, 0o750)
    cluster.sh("ctl", "chgrp adm /shared/hooks/epilog")
    cluster.sh("ctl", """python3 -c 'import os; os.setxattr("/shared/hooks/epilog", "trusted.site", b"kept")'""")
    for node in cluster.nodes:
        cluster.sh(node, f"ln -sf /shared/hooks/epilog {EPILOG}")
    let_jobs_drain(cluster, *cluster.nodes)

    run = cluster.play("remediate")

    assert {node["decision"] for node in run.report["nodes"]} == {"resumed"}
    assert cluster.read("c04", EPILOG) == needs_wlm.replace("\r", "").encode()
    assert cluster.sh("c01", f"readlink {EPILOG}; ls -A /shared/hooks; stat -Lc '%a %G' {EPILOG}").split() == [
        *("/shared/hooks/epilog", "epilog", "750", "adm")
    ]
    assert (
        cluster.sh("ctl", """python3 -c 'import os; print(os.getxattr("/shared/hooks/epilog", "trusted.site"))'""")
        == "b'kept'"
    )


def test_many_nodes_edit_one_file_at_once(cluster, tmp_path):
    cluster.sh("ctl", "chmod 755 /shared")
    cluster.write("ctl", "/shared/epilog", "echo one\r\n" * 20000, 0o644)
    playbook = tmp_path / "all.yml"
    edit = {"path": "/shared/epilog", "fixes": ["executable", "line_ends", "shebang"], "variables": {"WLM": "slurm"}}
    tasks = [{"nodemedic.slurm.hook_repair": edit}]
    playbook.write_text(json.dumps([{"hosts": "slurm_compute", "gather_facts": False, "tasks": tasks}]))

    assert cluster.play(playbook).rc == 0
    assert cluster.read("ctl", "/shared/epilog") == b"#!/bin/bash\nexport WLM=slurm\n" + b"echo one\n" * 20000


def test_a_named_source_restores_and_no_secret_shows(cluster, tmp_path):
    secret = "s3cr3t-Zq81"
    good = f"#!/bin/bash\nnotify() {{ : upload {secret}; }}\nexit 0\n"
    for node in cluster.nodes:
        cluster.write(node, EPILOG, good, 0o755)
    cluster.write("c02", EPILOG, good.replace("exit 0", f": {secret} by hand\nexit 0"), 0o755)
    cluster.write("c03", PROLOG, f"#!/bin/bash\r\n: {secret}\r\n", 0o755)
    cluster.write("c04", PROLOG, f"#!/bin/bash\necho 'curl failed: token={secret}'\nexit 1\n", 0o755)
    let_jobs_drain(cluster, "c03", "c04")

    unnamed = cluster.play("remediate", verbosity=3, diff=True)
    drift = unnamed.finding("c02", "hook_differs_from_peers")
    assert (drift["outcome"], "line 3 added" in drift["summary"]) == ("reported", True)
    assert unnamed.node("c03")["decision"] == "resumed"

    cluster.sh("c01", f"rm {EPILOG}")
    let_jobs_drain(cluster, "c01")
    (tmp_path / "epilog.sh").write_text(good)
    named = cluster.play("remediate", {"medic_hook_sources": {EPILOG: tmp_path / "epilog.sh"}}, verbosity=3, diff=True)
    assert named.node("c01")["decision"] == "resumed"
    assert cluster.read("c01", EPILOG) == cluster.read("c02", EPILOG) == good.encode()

    for run in (unnamed, named):
        assert secret not in run.stdout + json.dumps(run.events) + "".join(
            map(type(tmp_path).read_text, run.report_dir.iterdir())
        )
    assert secret not in cluster.sh("c01", "journalctl") + cluster.sh("ctl", "cat /var/lib/nodemedic/*.*")


def test_timeout_slowness_signal_and_spank(each_cluster, tmp_path):
    cluster = each_cluster
    plugin = tmp_path / "refuse.so"
    source = """const char plugin_name[] = "refuse", plugin_type[] = "spank";
        const unsigned plugin_version = %d, spank_plugin_version = 1;
        int slurm_spank_job_epilog(void) { return -1; }"""
    major, minor, micro = map(int, cluster.sh("ctl", "sinfo -V").split()[1].split("."))
    compiler = ["gcc", "-shared", "-fPIC", "-nostdlib", "-xc", "-", "-o", plugin]
    subprocess.run(compiler, input=source % (major << 16 | minor << 8 | micro), text=True, check=True)
    cluster.write("c04", "/etc/slurm/refuse.so", plugin.read_bytes(), 0o755)
    cluster.write("c04", "/etc/slurm/plugstack.conf", "required /etc/slurm/refuse.so\n")
    cluster.configure("PrologEpilogTimeout=7")
    cluster.write("c01", EPILOG, "#!/bin/bash\n/bin/sleep 60\n", 0o755)
    cluster.write("c02", EPILOG, "#!/bin/bash\n/bin/sleep 5\n", 0o755)
    # A page of a file in a full tmpfs is the classic SIGBUS.
    touch = "import mmap; f = open('/dev/shm/x', 'wb+'); f.truncate(4096); mmap.mmap(f.fileno(), 4096)[0] = 1"
    cluster.write("c03", EPILOG, f"#!/usr/bin/python3\n{touch}\n", 0o755)
    cluster.sh("c03", "cat /dev/zero > /dev/shm/leak", check=False)
    cluster.submit("c02")
    let_jobs_drain(cluster, "c01", "c03", "c04")

    run = cluster.play("remediate")

    assert run.causes("c01") - {"hook_slow"} == {"hook_timeout"}
    assert run.finding("c02", "hook_slow")["details"]["longest_seconds"] in (5, 6, 7)
    assert "signal 7 (SIGBUS)" in run.finding("c03", "hook_killed_by_signal")["summary"]
    assert "/dev/shm is 100% full" in run.finding("c03", "hook_killed_by_signal")["summary"]
    assert run.causes("c04") == {"spank_failed"}
    assert run.changed == 0


def test_a_hook_that_has_drained_nothing_yet_and_a_sites_own_variable(cluster):
    cluster.sh("c01", f"chmod -x {EPILOG} {PROLOG}")
    cluster.sh("c02", f"chmod -x {EPILOG}; rm {PROLOG}")
    break_epilog(
        cluster, "c03", script='#!/bin/sh\n[ "$SITE" = "a b" ] || { echo No site given; exit 1; }\n', mode=0o755
    )
    before = footprint(cluster, "c02")

    run = cluster.play("remediate", {"medic_hook_env": [{"message": "no site given", "name": "SITE", "value": "a b"}]})

    assert [finding["outcome"] for finding in run.report["findings"] if finding["host"] == "c01"] == ["repaired"] * 2
    assert "proven by job" in run.finding("c01", "hook_not_executable")["proof"]
    assert footprint(cluster, "c02") == before
    assert [node["name"] for node in run.report["nodes"]] == ["c03"]
    assert not cluster.node("c03").drained
    assert cluster.reservations() == []


def test_hosts_in_other_time_zones_and_root_as_slurm_user(cluster):
    for host, zone in (("ctl", 5), ("c01", -9), ("c02", 11)):
        header = struct.pack(">4s16x6l", b"TZif", 0, 0, 0, 0, 1, 4)
        cluster.sh(host, "rm -f /etc/localtime")
        cluster.write(host, "/etc/localtime", header + struct.pack(">lBB4s", zone * 3600, 0, 0, b"LAB"))
    cluster.sh("ctl", "mkdir -p /etc/systemd/system/slurmctld.service.d")
    cluster.write("ctl", "/etc/systemd/system/slurmctld.service.d/root.conf", "[Service]\nUser=root\nGroup=root\n")
    cluster.sh("ctl", "systemctl daemon-reload")
    cluster.configure("SlurmUser=root")
    assert cluster.sh("c01", "date +%z") == "-0900"
    break_epilog(cluster, "c01")
    break_epilog(cluster, "c02", script=FAILING_HOOK, mode=0o755)
    for node in ("c01", "c02"):
        cluster.write(node, EPILOG, HEALTHY_HOOK, 0o755)

    run = cluster.play("remediate", {"medic_since": "1s"}, limit="c01,c02")

    assert [(node["owner"], node["decision"]) for node in run.report["nodes"]] == [
        ("slurm", "resumed"),
        ("slurm", "held"),
    ]
    assert run.causes("c02") == {"hook_exit_nonzero"}
