"""A libpmix that Slurm 22.05 is too old for, and one that is gone."""

from functools import partial

from lab import pmix
from lab.cluster import Cluster
from lab.fault import Fault, expect, expect_in_service

_MISSPELT = "PMIxTimeout=120\nPMIxEnv=PMIx_MCA_gds=hash # against the crash\n"


def _upgrade_pmix(cluster: Cluster, node: str, mpi_conf: str = "") -> None:
    if mpi_conf:
        cluster.write(node, pmix.MPI_CONF, mpi_conf)
    pmix.install(cluster, node)
    output = pmix.run_client(cluster, node)
    expect(pmix.SEGFAULT in output, f"alice's PMIx job did not crash on {node}:\n{output}")


def _expect_cured(cluster: Cluster, node: str) -> str:
    expect_in_service(cluster, node)
    expect(pmix.works(cluster, node), f"alice's PMIx job still fails on {node}")
    return "in service, and alice's PMIx job, which had crashed, passed there"


def _remove_library(cluster: Cluster, node: str) -> None:
    """No job shows this one, since a PMIx step would leave the node stuck for minutes."""
    cluster.sh(node, f"rm {pmix.opened_path(cluster)}")
    pmix.restart_slurmd(cluster, node)
    expect(b"can not load PMIx library" in cluster.read(node, "/var/log/slurm/slurmd.log"), "libpmix still loads")


def _expect_left_alone(cluster: Cluster, node: str) -> str:
    expect(not cluster.sh(node, f"ls {pmix.MPI_CONF}", check=False), f"{node} was given an mpi.conf")
    return expect_in_service(cluster, node)


_shmem_fault = partial(
    Fault,
    cause="pmix_shmem_permission",
    cured=True,
    verify=_expect_cured,
    available=pmix.unavailable,
    suites=("bookworm",),
)

FAULTS = (
    _shmem_fault(
        name="pmix_shmem", story="PMIx was upgraded to 5.0, and users' MPI jobs crash", inject=_upgrade_pmix, demo=True
    ),
    _shmem_fault(
        name="pmix_misspelt",
        story="MPI jobs crash under PMIx 5.0, and the workaround is misspelt",
        inject=partial(_upgrade_pmix, mpi_conf=_MISSPELT),
    ),
    Fault(
        name="pmix_library_missing",
        story="The libpmix that Slurm opens was removed",
        cause="pmix_library_missing",
        cured=False,
        inject=_remove_library,
        verify=_expect_left_alone,
    ),
)
