"""A cluster as tests, faults and the demo use it."""

import re
import secrets
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lab import access, containers, host_files, network, plays, registry, slurm_conf, views
from lab.images import SUITES, image
from lab.layout import CONTROLLER, MAX_NODES, Layout
from lab.machine import LabError, run, wait_until


class Cluster:
    """The controller `ctl` and the nodes `c01`, `c02`..., all idle on entry and all gone on exit."""

    def __init__(  # noqa: PLR0913, PLR0917
        self,
        suite: str,
        nodes: int = 3,
        slurm_conf: str = "",
        configless: bool = False,
        pipelining: bool = True,
        name: str | None = None,
    ) -> None:
        """Describe a cluster. `slurm_conf` holds lines as `configure` takes them."""
        name = name or secrets.token_hex(4)
        if suite not in SUITES:
            raise LabError(f"the suite must be one of {', '.join(SUITES)}, not {suite}")
        if not 1 <= nodes <= MAX_NODES:
            raise LabError(f"a cluster has 1 to {MAX_NODES} nodes, not {nodes}")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,23}", name):
            raise LabError(f"a cluster's name is up to 24 lower-case letters, digits and dashes, not {name}")
        self.layout = Layout(name, suite, nodes, slurm_conf, configless, pipelining)
        self.suite = suite
        self.nodes = self.layout.nodes
        self.hosts = self.layout.hosts
        self.inventory = self.layout.folder / "inventory"
        self.last_play: plays.RunningPlay | None = None

    @classmethod
    def attach(cls, name: str) -> "Cluster":
        """Use a cluster that another process has left up."""
        layout = registry.find(name)
        if layout is None:
            raise LabError(f"no cluster {name} is up")
        return cls(layout.suite, layout.size, layout.slurm_conf, layout.configless, layout.pipelining, name)

    def __enter__(self) -> "Cluster":
        """Boot the cluster."""
        return self.up()

    def __exit__(self, *_: object) -> None:
        """Remove the cluster."""
        self.down()

    # Life cycle

    def up(self) -> "Cluster":
        """Boot the cluster. It lasts until `down`, or until this process ends."""
        base = image(self.suite)
        registry.claim(self.layout)
        try:
            host_files.write_layers(self.layout, base, access.write(self.layout))
            self._boot()
        except BaseException:
            self.down()
            raise
        return self

    def down(self) -> None:
        """Remove the cluster."""
        registry.remove(self.layout)

    def reset(self) -> None:
        """Boot every host anew from its image, which undoes whatever a test has done."""
        registry.halt(self.layout)
        self.last_play = None
        self._boot()

    def configure(self, extra_lines: str) -> None:
        """Rewrite slurm.conf everywhere and restart the daemons, which keep their jobs and node states.

        A line replaces those with its key (for NodeName and PartitionName, with its name too), and a bare `Key=`
        removes them. Each call starts again from the configuration that the cluster booted with.
        """
        for host in self.hosts:
            if host_files.has_own_config(self.layout, host):
                self.write(host, "/etc/slurm/slurm.conf", slurm_conf.render(self.layout, extra_lines))
        restart = "systemctl reset-failed {0}; systemctl restart {0}"  # systemd allows few starts in a row.
        self.sh(CONTROLLER, restart.format("slurmctld"))
        self.wait_until(self._controller_answers, "slurmctld to answer")
        for node in self.nodes:
            self.sh(node, restart.format("slurmd"))
        self.wait_until(lambda: all(map(self._has_registered, self.nodes)), "the nodes to register")

    def cut_off(self, host: str) -> None:
        """Pull a host's network cable. `sh` still reaches it."""
        network.set_link(self.layout, host, up=False)

    def reconnect(self, host: str) -> None:
        """Plug a host's network cable in again."""
        network.set_link(self.layout, host, up=True)

    # Hosts

    def sh(  # noqa: PLR0913, PLR0917
        self,
        host: str,
        script: str,
        user: str = "root",
        check: bool = True,
        stdin: str | bytes | None = None,
        timeout: float = 60,
    ) -> str:
        """Run a bash script on a host and return its stripped output."""
        command = (*containers.enter(self.layout, host, user), "bash", "-c", script)
        return (
            run(*command, stdin=_encoded(stdin or b""), check=check, timeout=timeout).decode(errors="replace").strip()
        )

    def write(self, host: str, path: str, content: str | bytes, mode: int = 0o644) -> None:
        """Write a file on a host, making its folder if need be."""
        script = (
            f'path={shlex.quote(path)}; umask 022; mkdir -p "${{path%/*}}/" && cat >"$path" && chmod {mode:o} "$path"'
        )
        self.sh(host, script, stdin=content)

    def read(self, host: str, path: str) -> bytes:
        """Return a file of a host's."""
        return run(*containers.enter(self.layout, host), "cat", path)

    def wait_until(self, predicate: Callable[[], object], what: str, timeout: float = 60) -> None:
        """Poll until the predicate holds, or fail saying what was awaited."""
        wait_until(predicate, what, timeout)

    # Slurm

    def node(self, name: str) -> views.NodeView:
        """Return a node's state and reason."""
        return views.NodeView.parse(self.sh(CONTROLLER, f"scontrol show node {name}"))

    def reservations(self) -> list[str]:
        """Return the reservations' names."""
        return re.findall(r"^ReservationName=(\S+)", self.sh(CONTROLLER, "scontrol show reservations"), re.MULTILINE)

    def submit(self, node: str, script: str = "true", user: str = "alice", options: str = "") -> int:
        """Queue a job for a node and return its id. Its output goes to /shared/slurm-ID.out."""
        command = f"cd /shared && sbatch --parsable --nodelist={node} --time=10 {options}"
        return int(self.sh(CONTROLLER, command, user=user, stdin=f"#!/bin/bash\n{script}\n"))

    def job_state(self, job: int) -> str:
        """Return a job's state, as in `PENDING`."""
        return views.field(self._show_job(job), "JobState")

    def run_job(self, node: str, script: str = "true", user: str = "alice", options: str = "") -> int:
        """Submit a job, and return its id once its Epilog is done or a failed Prolog has requeued it."""
        job = self.submit(node, script, user, options)
        self.wait_until(lambda: views.job_is_over(self._show_job(job)), f"job {job} to end on {node}")
        return job

    # Ansible

    def start(
        self, playbook: str | Path, extra_vars: Mapping[str, object] | None = None, **options: Any
    ) -> plays.RunningPlay:
        """Start a playbook and return at once. `RunningPlay` lists the options."""
        self.last_play = plays.RunningPlay(self.layout, playbook, extra_vars, **options)
        return self.last_play

    def play(self, playbook: str | Path, extra_vars: Mapping[str, object] | None = None, **options: Any) -> plays.Run:
        """Run a playbook to its end."""
        return self.start(playbook, extra_vars, **options).wait()

    def module(self, host: str, name: str, args: Mapping[str, object], check: bool = False) -> plays.Json:
        """Run one module in diff mode and return its result, even if that is a failure."""
        playbook = plays.write_module_playbook(self.layout, host, name, args)
        return plays.module_result(self.play(playbook, check=check, diff=True))

    def _boot(self) -> None:
        host_files.renew_shared_folders(self.layout)
        network.create(self.layout)
        base = image(self.suite)
        for host in self.hosts:
            containers.boot(self.layout, host, base)
        for host in self.hosts:
            containers.await_boot(self.layout, host)
        self.wait_until(self._controller_answers, "slurmctld to answer")
        self.wait_until(lambda: all(self.node(node).state == "IDLE" for node in self.nodes), "the nodes to be idle")

    def _controller_answers(self) -> bool:
        return "is UP" in self.sh(CONTROLLER, "scontrol ping", check=False)

    def _has_registered(self, node: str) -> bool:
        return views.field(self.sh(CONTROLLER, f"scontrol show node {node}"), "SlurmdStartTime") != "None"

    def _show_job(self, job: int) -> str:
        return self.sh(CONTROLLER, f"scontrol show job {job}")


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
