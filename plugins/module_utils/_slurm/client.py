"""Talks to slurmctld through Slurm's own commands."""

import os
import re
from collections import Counter
from typing import Dict, Iterable, List, NamedTuple, Optional

from .._command import Result, UnknownUserError, run
from .._errors import MedicError
from .._hostlist import compress, expand
from .install import find_daemons, find_program
from .node import Node
from .node_parser import parse_nodes

_TIMEOUT = 60
# Nothing else is inherited: SLURM_CLUSTERS, for one, would send us to another cluster.
_INHERITED = ("SLURM_CONF", "SLURM_CONF_SERVER", "LD_LIBRARY_PATH")
_NODE_NAME = re.compile(r"\w[\w.-]*")

Record = Dict[str, str]


class RefusedError(MedicError):
    """A command ran and said no."""


class Job(NamedTuple):
    id: str
    state: str
    status: int  # as from wait(2)
    user: str
    reservation: str
    reason: str


class Slurm:
    def __init__(self, bin_dir: Optional[str] = None) -> None:
        daemons = find_daemons("slurmctld") or find_daemons("slurmd")
        self._bin_dir = os.path.dirname(find_program("scontrol", daemons, bin_dir))
        named = [daemon.named_conf for daemon in daemons if daemon.named_conf]
        self._env = {"SLURM_TIME_FORMAT": "%s", **({"SLURM_CONF": named[0]} if named else {})}
        self._env.update({name: os.environ[name] for name in _INHERITED if name in os.environ})

    def call(self, tool: str, *args: str, stdin: str = "", user: Optional[str] = None) -> str:
        try:
            result = self._run(tool, args, stdin, user)
        except UnknownUserError as error:
            raise RefusedError(str(error)) from error
        if result.rc:
            raise _failure(tool, result)
        return result.out

    def nodes(self, names: Optional[Iterable[str]] = None) -> Dict[str, Node]:
        """Return all nodes, or those of `names` that exist, in one call."""
        chosen = None if names is None else [_checked(name) for name in names]
        if chosen == []:
            return {}
        args = ["--all", "--details", "--future", "show", "nodes", *([compress(chosen)] if chosen else [])]
        result = self._run("scontrol", args)
        if "unrecognized option" in result.err:
            result = self._run("scontrol", [word for word in args if word != "--future"])
        if result.rc and chosen and " not found" in result.out:  # scontrol stops at the first unknown name
            return {name: node for name, node in self.nodes().items() if name in chosen}
        if result.rc:
            raise _failure("scontrol", result)
        return _by_name(parse_nodes(result.out), result.out)

    def node(self, name: str) -> Node:
        found = self.nodes([name])
        if name not in found:
            raise MedicError(f"Slurm has no node {name}")
        return found[name]

    def update_node(self, name: str, state: str, reason: Optional[str] = None) -> None:
        # scontrol strips one pair of quotes, so this keeps any that belong to the reason.
        extra = [f'Reason="{reason}"'] if reason else []
        self.call("scontrol", "update", f"NodeName={_checked(name)}", f"State={state}", *extra)

    def config(self) -> Record:
        return dict(re.findall(r"^(\S+) +=[ ]?(.*)$", self.call("scontrol", "show", "config"), re.MULTILINE))

    def partitions(self) -> Dict[str, Record]:
        return {record["PartitionName"]: record for record in self._records("partitions", "PartitionName")}

    def reservations(self) -> List[Record]:
        return self._records("reservations", "ReservationName")

    def jobs(self, *selection: str) -> List[Job]:
        """`selection` is squeue's own, such as --states=PENDING."""
        columns = "JobID:64|,State:32|,exit_code:16|,UserName:128|,Reservation:256|,Reason:256"
        lines = self.call("squeue", "--all", "--noheader", f"--Format={columns}", *selection).splitlines()
        rows = ([cell.strip() for cell in line.split("|", 5)] for line in lines)
        return [Job(row[0], row[1], _status(row[2]), *row[3:]) for row in rows if len(row) == len(Job._fields)]

    def _records(self, kind: str, key: str) -> List[Record]:
        lines = self.call("scontrol", "--all", "--oneliner", "show", kind).splitlines()
        return [dict(reversed(re.findall(r"(\w+)=(\S*)", line))) for line in lines if line.startswith(key + "=")]

    def _run(self, tool: str, args: Iterable[str], stdin: str = "", user: Optional[str] = None) -> Result:
        return run([os.path.join(self._bin_dir, tool), *args], _TIMEOUT, stdin.encode(), self._env, user)


def reserved_nodes(reservation: Record) -> List[str]:
    names = reservation.get("Nodes", "")
    return [] if names == "(null)" else expand(names)


def _checked(name: str) -> str:
    if not _NODE_NAME.fullmatch(name) or name.upper() == "ALL":
        raise MedicError(f"{name!r} is not the name of one node")
    return name


def _failure(tool: str, result: Result) -> MedicError:
    said = " ".join((result.err or result.out).split())[:500] or f"exit status {result.rc}"
    unreachable = re.search("Unable to contact|timed out|Zero Bytes|Communication|authentication", said)
    return (MedicError if unreachable else RefusedError)(said if said.startswith(tool) else f"{tool}: {said}")


def _by_name(nodes: List[Node], text: str) -> Dict[str, Node]:
    if not nodes and "No nodes in the system" not in text:
        raise MedicError(f"scontrol printed no node that could be read: {text[:200]!r}")
    # A Comment is printed raw and can imitate a node, so neither twin is believed.
    counts = Counter(node.name for node in nodes)
    return {node.name: node if counts[node.name] == 1 else Node(node.name, "error", []) for node in nodes}


def _status(text: str) -> int:
    """Slurm 22.05 prints the wait status itself, and 24.11 prints CODE:SIGNAL."""
    pair = re.fullmatch(r"(\d+):(\d+)", text)
    if pair:
        return int(pair[1]) << 8 | int(pair[2])
    return int(text) if text.isdecimal() else -1
