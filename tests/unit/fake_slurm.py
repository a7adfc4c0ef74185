"""A Slurm in memory, behind the client's command runner, so that the real modules and parsers run on it.

The `slurm` fixture gives one with the idle nodes c01 to c04. Time passes only when the code under test sleeps.
"""

import contextlib
import importlib
import itertools
import json
import os
import time
from dataclasses import dataclass, field
from unittest import mock

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.nodemedic.slurm.plugins.module_utils._command import Result
from ansible_collections.nodemedic.slurm.plugins.module_utils._controller import recent_users
from ansible_collections.nodemedic.slurm.plugins.module_utils._hostlist import expand
from ansible_collections.nodemedic.slurm.plugins.module_utils._slurm.client import Slurm

TIMED_OUT = Result(1, "", "error: Socket timed out on send/recv operation")
ON_A_NODE = ("RUNNING", "SUSPENDED", "COMPLETING")


@dataclass
class FakeNode:
    name: str
    cpus: int = 4
    memory: int = 4000
    gpus: int = 0
    partitions: str = "defq"
    owner: str = "N/A"
    state: str = "IDLE"  # or DOWN
    flags: set = field(default_factory=set)
    reason: str | None = None
    stamp: str = ""
    boot_time: int = 1
    exit_code: int = 0  # of every job here
    fails_script: str | None = None  # a job whose script holds this exits 1 here
    drains_with: str | None = None  # what Slurm writes when a job ends here, such as "Epilog error"
    pends_with: str | None = None  # why no job starts here


@dataclass
class FakeJob:
    id: str
    node: str
    user: str
    options: dict  # sbatch's, without their dashes
    script: str = ""
    state: str = "PENDING"
    reason: str = "None"
    exit_code: int = 0

    @property
    def cpus(self):
        return int(self.options.get("cpus-per-task", 1))


class FakeSlurm:
    def __init__(self, monkeypatch, state_dir, nodes="c[01-04]"):
        self.nodes = {name: FakeNode(name) for name in expand(nodes)}
        self.partitions = {"defq": {"Default": "YES"}}
        self.config = {"ClusterName": "fake", "SLURM_VERSION": "24.11.5", "SlurmUser": "slurm(64030)"}
        self.config.update(SlurmdUser="root(0)", SlurmctldLogFile=str(state_dir.parent / "slurmctld.log"))
        self.reservations = {}
        self.jobs = {}
        self.calls = []  # each command line
        self.outputs = {}  # what a command that holds the key prints; for sacctmgr and assoc_mgr
        self.preempts = lambda _options: ""  # the jobs that `sbatch --test-only` names
        self.state_dir = state_dir
        self.now = time.time()
        self._interceptions = []
        self._ids = itertools.count(1)
        monkeypatch.setattr(Slurm, "__init__", lambda *_: None)
        monkeypatch.setattr(Slurm, "_run", lambda _client, *args: self._run(*args))
        monkeypatch.setattr(recent_users, "run", lambda *_: Result(0, "alice:x:1000:1000::/:/bin/sh\n", ""))
        monkeypatch.setattr(time, "time", lambda: self.now)
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        monkeypatch.setattr(time, "sleep", self.sleep)
        monkeypatch.setattr(os, "fsync", lambda _descriptor: None)

    # What tests do

    def module(self, name, check_mode=False, **args):
        """Run a module and return its result, which has `failed` and `msg` if it failed."""
        code = importlib.import_module(f"ansible_collections.nodemedic.slurm.plugins.modules.{name}")
        module = mock.Mock(check_mode=check_mode)
        module.fail_json.side_effect = module.exit_json.side_effect = SystemExit

        def start(argument_spec, **_):
            given = {"state_dir": str(self.state_dir)} if "state_dir" in argument_spec else {}
            checked = ArgumentSpecValidator(argument_spec).validate(json.loads(json.dumps({**given, **args})))
            assert not checked.error_messages
            module.params = checked.validated_parameters
            return module

        with mock.patch.object(code, "AnsibleModule", start), contextlib.suppress(SystemExit):
            code.main()
        if module.fail_json.called:
            return {"failed": True, **module.fail_json.call_args.kwargs}
        return json.loads(json.dumps(module.exit_json.call_args.kwargs))

    def drain(self, names, reason="Epilog error", user="slurm"):
        for node in map(self.nodes.get, expand(names)):
            node.flags.add("DRAIN")
            node.reason, node.stamp = reason, f"{user}@{int(self.now)}"

    def start_job(self, node, cpus=1, user="alice", state="RUNNING", **options):
        """Put a user's job on a node. It never ends by itself."""
        options = {"cpus-per-task": cpus, "mem": 10, "partition": "defq", "time": 60, **options}
        job = FakeJob(str(next(self._ids)), node, user, options, state=state)
        self.jobs[job.id] = job
        return job

    def reserve(self, name, flags, nodes="(null)"):
        self.reservations[name] = {"StartTime": "0", "EndTime": "4000000000", "Nodes": nodes, "Flags": flags}

    def intercept(self, words, action, times=1, skip=0):
        """Call `action` in place of the next commands that hold these words. If it returns None, they run after it."""
        self._interceptions.append([words, action, times, skip])

    def time_out(self, words, times=1, skip=0):
        self.intercept(words, lambda: TIMED_OUT, times, skip)

    def sleep(self, seconds):
        self.now += seconds
        for job in self.proof_jobs:
            self._advance(job)

    @property
    def proof_jobs(self):
        return [job for job in self.jobs.values() if "job-name" in job.options]

    @property
    def fenced(self):
        return [name.removeprefix("nodemedic_") for name in self.reservations if name.startswith("nodemedic_")]

    @property
    def drained(self):
        return {name: node.reason for name, node in self.nodes.items() if "DRAIN" in node.flags}

    # What Slurm does

    def _advance(self, job):
        node = self.nodes[job.node]
        if job.state == "PENDING" and node.pends_with:
            job.reason = node.pends_with
        elif job.state == "PENDING" and "DRAIN" not in node.flags:
            job.state = "RUNNING"
        elif job.state == "RUNNING":
            job.exit_code = 1 if node.fails_script and node.fails_script in job.script else node.exit_code
            job.state = "FAILED" if job.exit_code else "COMPLETED"
            if node.drains_with and "DRAIN" not in node.flags:
                self.drain(node.name, node.drains_with)

    def _run(self, tool, args, stdin="", user=None):
        line = " ".join([tool, *args])
        self.calls.append(line)
        for entry in (entry for entry in self._interceptions if entry[0] in line and entry[2]):
            entry[3] -= 1
            if entry[3] < 0:
                entry[2] -= 1
                if result := entry[1]():
                    return result
        for words, output in self.outputs.items():
            if words in line:
                return Result(0, output, "")
        options = dict(word.lstrip("-").partition("=")[::2] for word in args if word.startswith("-") or "=" in word)
        words = [word for word in args if not word.startswith("-") and "=" not in word]
        answer = self._sbatch(options, stdin, user) if tool == "sbatch" else getattr(self, f"_{tool}")(words, options)
        return answer if isinstance(answer, Result) else Result(0, answer or "", "")

    def _scontrol(self, words, options):
        name = options.pop("ReservationName", None)
        if words[0] == "show":
            return getattr(self, f"_show_{words[1]}")(*words[2:])
        if words[0] == "reboot":
            self.nodes[words[1]].flags.add("REBOOT_REQUESTED")
        elif words[0] == "release":
            self.jobs[words[1]].reason = "None"
        elif words[0] == "delete":
            if name not in self.reservations or self._select({"reservation": name, "states": "PENDING,RUNNING"}):
                return Result(1, "", "Error deleting the reservation")
            del self.reservations[name]
        elif name:
            self.reservations.setdefault(name, {}).update(options)
        elif options["State"] == "DRAIN":
            self.drain(options["NodeName"], options["Reason"][1:-1], "root")
        else:
            for node in map(self.nodes.get, expand(options["NodeName"])):
                node.state, node.flags, node.reason = "IDLE", node.flags - {"DRAIN"}, None
        return None

    def _show_config(self):
        return "".join(f"{key} = {value}\n" for key, value in self.config.items())

    def _show_partitions(self):
        members = {
            name: [node.name for node in self.nodes.values() if name in node.partitions.split(",")]
            for name in self.partitions
        }
        records = {
            name: {"State": "UP", "Nodes": ",".join(members[name]), **own} for name, own in self.partitions.items()
        }
        return _lines("PartitionName", records)

    def _show_reservations(self):
        return _lines("ReservationName", self.reservations)

    def _show_nodes(self, names=None):
        chosen = expand(names) if names else self.nodes
        if set(chosen) - set(self.nodes):
            return Result(1, "Node not found", "")
        return "".join(self._describe(self.nodes[name]) for name in chosen)

    def _describe(self, node):
        jobs = [job for job in self.jobs.values() if job.node == node.name and job.state == "RUNNING"]
        is_maint = any(
            "MAINT" in item["Flags"] and node.name in expand(item["Nodes"]) for item in self.reservations.values()
        )
        state = ["MIXED" if jobs else node.state, *node.flags, *(["MAINTENANCE"] if is_maint else [])]
        reason = f"   Reason={node.reason} [{node.stamp}]\n" if node.reason else ""
        return (
            f"NodeName={node.name} CPUAlloc={sum(job.cpus for job in jobs)} CPUTot={node.cpus} Gres=gpu:{node.gpus}\n"
            f"   RealMemory={node.memory} AllocMem={sum(int(job.options.get('mem', 0)) for job in jobs)}\n"
            f"   BootTime={node.boot_time}\n"
            f"   State={'+'.join(state)} Owner={node.owner} Partitions={node.partitions}\n{reason}\n"
        )

    def _sbatch(self, options, script, user):
        node = self.nodes[options.get("nodelist", next(iter(self.nodes)))]
        if "test-only" not in options:
            job = FakeJob(str(next(self._ids)), node.name, user, options, script)
            self.jobs[job.id] = job
            return f"{job.id}\n"
        if "DRAIN" in node.flags:
            return Result(1, "", "allocation failure: Requested node configuration is not available")
        victims = self.preempts(options)
        said = f"sbatch: Job 9 to start at 0 using {options.get('cpus-per-task', 1)} processors on nodes {node.name}\n"
        return Result(0, "", said + (f"sbatch:   Preempts: {victims}\n" if victims else ""))

    def _select(self, options):
        return [
            job
            for job in self.jobs.values()
            if options.get("states", "all") in ("all", job.state) or job.state in options["states"].split(",")
            if options.get("name") in (None, job.options.get("job-name"))
            if options.get("reservation") in (None, job.options.get("reservation"))
            if job.node in expand(options.get("nodelist", job.node))
        ]

    def _squeue(self, _words, options):
        shown = {name for name, node in self.nodes.items() if node.state != "FUTURE"}
        if set(expand(options.get("nodelist", ""))) - shown:
            return Result(1, "", "squeue: error: Invalid node name")
        columns = [column.partition(":")[0] for column in options["Format"].split(",")]
        return "".join(
            "|".join(str(self._cells(job)[column]) for column in columns) + "\n" for job in self._select(options)
        )

    def _cells(self, job):
        return {
            "JobID": job.id,
            "State": job.state,
            "exit_code": f"{job.exit_code}:0",
            "UserName": job.user,
            "UserID": 1000,
            "Reservation": job.options.get("reservation", "(null)"),
            "Partition": job.options.get("partition"),
            "NumCPUs": job.cpus,
            "EndTime": int(self.now) + 60 * int(job.options["time"]),
            "NodeList": job.node if job.state in ON_A_NODE else "",
            "Name": job.options.get("job-name", "work"),
            "BatchHost": job.node,
            "ReqNodes": job.node,
            "Reason": job.reason,
        }

    def _scancel(self, words, options):
        for job in [self.jobs[word] for word in words] or self._select({**options, "states": "PENDING,RUNNING"}):
            job.state = "CANCELLED"


def _lines(key, records):
    return "".join(
        f"{key}={name} {' '.join(f'{k}={v}' for k, v in record.items())}\n" for name, record in records.items()
    )
