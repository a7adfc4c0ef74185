"""How Ansible reaches a cluster: a key, SSH clients that enter its network, an inventory and a configuration."""

import shlex

from lab.layout import CONTROLLER, Layout
from lab.machine import make_folder, run, write_file
from lab.network import NAMESPACES

_CLIENTS = ("ssh", "scp", "sftp")


def write(layout: Layout) -> str:
    """Write all of these, and return the public key."""
    folder = layout.folder
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", folder / "key")
    make_folder(folder / "sockets")
    for client in _CLIENTS:
        write_file(folder / client, _client(layout, client), 0o755)
    write_file(folder / "ssh_config", _ssh_config(layout))
    write_file(folder / "inventory", _inventory(layout))
    write_file(folder / "ansible.cfg", _ansible_cfg(layout))
    return (folder / "key.pub").read_text()


def in_network(layout: Layout) -> str:
    """Return the shell words that, put before a command, run it on the cluster's bridge."""
    return f"nsenter --net={NAMESPACES / layout.switch}"


def _client(layout: Layout, client: str) -> str:
    # All clusters have the same addresses, so a shared control socket would lead to the wrong one. Coming first,
    # this ControlPath beats Ansible's.
    return f"""\
#!/bin/sh
lab={shlex.quote(str(layout.folder))}
exec {in_network(layout)} {client} -F "$lab/ssh_config" -o "ControlPath=${{LAB_SOCKETS:-$lab/sockets}}/%r@%h" "$@"
"""


def _ssh_config(layout: Layout) -> str:
    names = "".join(f"Host {host} {host}.lab\n  HostName {layout.address(host)}\n" for host in layout.hosts)
    return f"""\
{names}Host *
  User root
  IdentityFile "{layout.folder}/key"
  IdentitiesOnly yes
  StrictHostKeyChecking no
  UserKnownHostsFile /dev/null
  LogLevel ERROR
  KexAlgorithms curve25519-sha256
  ServerAliveInterval 3
"""


def _inventory(layout: Layout) -> str:
    clients = "".join(f"ansible_{client}_executable={layout.folder / client}\n" for client in _CLIENTS)
    nodes = "".join(f"{node} ansible_host={layout.address(node)}\n" for node in layout.nodes)
    return f"""\
[all:vars]
ansible_python_interpreter=/usr/bin/python3
{clients}
[slurm_controller]
{CONTROLLER} ansible_host={layout.address(CONTROLLER)}

[ondemand]
{CONTROLLER}

[slurm_compute]
{nodes}"""


def _ansible_cfg(layout: Layout) -> str:
    # The clients are named here too, for a test that brings an inventory of its own.
    clients = "".join(f"{client}_executable = {layout.folder / client}\n" for client in _CLIENTS)
    return f"""\
[defaults]
forks = 16
interpreter_python = /usr/bin/python3

[ssh_connection]
pipelining = {layout.pipelining}
control_path_dir = {layout.folder}/sockets
{clients}"""
