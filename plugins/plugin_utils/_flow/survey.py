"""The first step of a run: ask the controller about its nodes, and choose the hosts."""

from __future__ import annotations

from ...module_utils._hostlist import compress
from .._model.run import Mode, Run
from .._model.snapshot import Cluster
from .._subjects.controller_needles import CONTROLLER_NEEDLES
from .remote import CallError, Controller
from .requests import canary
from .targets import Inventory, choose_hosts, choose_peers, discover, hostless, inventory_notes, is_within


def survey(run: Run, controller: Controller, inventory: Inventory) -> dict[str, str]:
    """Fill in the snapshot's cluster and hosts. Return the address of each host that the inventory must gain."""
    snapshot, settings = run.snapshot, run.snapshot.settings
    run.surveyed = True
    try:
        answer = controller.survey(
            {
                "out_of_service": settings.scope == "drained",
                "canary": canary(settings),
                "log_needles": CONTROLLER_NEEDLES,
                "by_request": run.mode is Mode.RESUME,
                "with_checks": True,
            }
        )
    except CallError as error:
        run.errors.append(f"The controller {run.controller} is unusable: {error}")
        return {}
    cluster = snapshot.cluster = Cluster.from_survey(answer, settings.site_reasons)
    run.has_survey = True
    run.notes += cluster.records["problems"]
    run.notes += inventory_notes(cluster, inventory, settings)
    strays = compress(set(answer["fenced"]) - set(cluster.nodes))
    if strays:
        run.notes.append(f"Slurm shows no node for some fences; run nodemedic.slurm.state with medic_lift={strays}.")
    discovered = discover(cluster, inventory) if settings.discover_nodes else {}
    inventory = inventory.with_nodes(discovered)
    snapshot.hosts, run.left_out = choose_hosts(cluster, inventory, settings)
    told = {name: record["host"] for hosts in cluster.records["told"].values() for name, record in hosts.items()}
    run.speaks_for = {name for name, host in told.items() if host and is_within(name, host, inventory, settings)}
    run.speaks_for |= hostless(run.left_out, told, inventory, settings)
    if run.mode is not Mode.ROLLBACK:
        snapshot.peers = choose_peers(snapshot, inventory)
    if cluster.memory_error:
        run.errors.append(cluster.memory_error)
    if cluster.memory.pause:
        run.notes.append(f"Changes are paused: {cluster.memory.pause.note}")
    return {name: address for name, address in discovered.items() if name in snapshot.hosts or name in snapshot.peers}
