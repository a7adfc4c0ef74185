"""Several faults on one cluster, one to a node."""

from collections.abc import Iterable

from lab.cluster import Cluster
from lab.fault import Fault


def reason_to_leave_out(fault: Fault, suite: str) -> str | None:
    """Say why a fault cannot be made on this suite and machine, if it cannot."""
    return fault.available() if suite in fault.suites else f"it needs {' or '.join(fault.suites)}"


def inject(cluster: Cluster, faults: Iterable[Fault]) -> None:
    """Break one node after another, since a fault may restart what all of them share."""
    for node, fault in zip(cluster.nodes, faults, strict=False):
        fault.inject(cluster, node)
        print(f"{node}  {fault.story}", flush=True)


def verify(cluster: Cluster, faults: Iterable[Fault]) -> bool:
    """Print each node's end state, and say whether all are right."""
    right = True
    for node, fault in zip(cluster.nodes, faults, strict=False):
        try:
            print(f"{node}  ok     {fault.name}: {fault.verify(cluster, node)}", flush=True)
        except AssertionError as error:
            print(f"{node}  WRONG  {fault.name}: {error}", flush=True)
            right = False
    return right
