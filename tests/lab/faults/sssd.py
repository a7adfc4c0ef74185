"""A directory that is too slow for SSSD, and one that is not there."""

from concurrent.futures import ThreadPoolExecutor

from lab import ldap
from lab.cluster import Cluster
from lab.fault import Fault, expect, expect_in_service

_OVER_THE_DEFAULT_TIMEOUT = 7


def _slow_directory(cluster: Cluster, node: str) -> None:
    ldap.serve(cluster)
    ldap.delay(cluster, node, _OVER_THE_DEFAULT_TIMEOUT)
    ldap.join(cluster, node)
    _expect_no_home(cluster, node)


def _no_directory(cluster: Cluster, node: str) -> None:
    ldap.serve(cluster)
    ldap.join(cluster, node, ldap_uri=f"{ldap.DIRECT_URI}:3891")
    _expect_no_home(cluster, node)


def _expect_no_home(cluster: Cluster, node: str) -> None:
    expect(not ldap.home_in_job(cluster, node, "u1"), f"the job of u1 on {node} had a HOME")


def _expect_cured(cluster: Cluster, node: str) -> str:
    config = cluster.read(node, ldap.SSSD_CONF)
    # The name is right and the value is free text, so only SSSD itself can refuse it.
    bad = cluster.module(node, "sssd_option", {"domain": "default", "options": {"ldap_schema": "banana"}})
    expect(bad["failed"], "a bad setting was accepted")
    with ThreadPoolExecutor() as pool:  # both spend their time waiting for the slow directory
        job = pool.submit(ldap.home_in_job, cluster, node, "u2")
        again = cluster.play("remediate", limit=node)
    expect(again.rc == 0 and not again.changed, f"a second run changed {node}, or failed")
    expect(cluster.read(node, ldap.SSSD_CONF) == config, f"sssd.conf on {node} has changed")
    home = job.result()
    expect(home == "/home/u2", f"the job of u2 on {node} had HOME={home}")
    expect_in_service(cluster, node)
    return f"a second run changed nothing, a bad setting was undone, and uncached u2's job has HOME={home}"


def _expect_untouched(cluster: Cluster, node: str) -> str:
    expect(b"timeout" not in cluster.read(node, ldap.SSSD_CONF), f"a timeout was set on {node}")
    expect_in_service(cluster, node)
    return "in service, with its sssd.conf as it was"


FAULTS = (
    Fault(
        name="ldap_slow_search",
        story="LDAP takes 7 s over a search, and an uncached user's job ran without HOME",
        cause="ldap_search_timeout",
        cured=True,
        inject=_slow_directory,
        verify=_expect_cured,
        demo=True,
    ),
    Fault(
        name="ldap_refused",
        story="LDAP refuses connections, and an uncached user's job ran without HOME",
        cause="ldap_unreachable",
        cured=False,
        inject=_no_directory,
        verify=_expect_untouched,
    ),
)
