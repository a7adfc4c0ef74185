"""A bridge and a network namespace for each host, with no route to the machine or beyond."""

from pathlib import Path

from lab.layout import SUBNET, Layout
from lab.machine import run

NAMESPACES = Path("/run/netns")


def create(layout: Layout) -> None:
    """Wire every host to the cluster's bridge."""
    _ip(None, *(f"netns add {name}" for name in (layout.switch, *map(layout.namespace, layout.hosts))))
    _ip(layout.switch, "link add br0 type bridge", *_bring_up("br0", f"{SUBNET}.1"))
    for host in layout.hosts:
        namespace = layout.namespace(host)
        _ip(
            layout.switch,
            f"link add {host} type veth peer name eth0 netns {namespace}",
            f"link set {host} master br0 up",
        )
        _ip(namespace, *_bring_up("eth0", layout.address(host)))


def set_link(layout: Layout, host: str, *, up: bool) -> None:
    """Plug or pull a host's cable at the bridge."""
    _ip(layout.switch, f"link set {host} {'up' if up else 'down'}")


def remove(layout: Layout) -> None:
    """Remove whichever of the cluster's namespaces exist."""
    _ip(None, *(f"netns delete {path.name}" for path in NAMESPACES.glob(layout.namespace("*"))))


def _bring_up(device: str, address: str) -> list[str]:
    return [f"address add {address}/24 dev {device}", f"link set {device} up", "link set lo up"]


def _ip(namespace: str | None, *commands: str) -> None:
    where = ("-netns", namespace) if namespace else ()
    run("ip", *where, "-batch", "-", stdin="".join(f"{command}\n" for command in commands).encode())
