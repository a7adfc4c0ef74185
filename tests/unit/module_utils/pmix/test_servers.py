import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemedic.slurm.plugins.module_utils._pmix.elf import section_strings
from ansible_collections.nodemedic.slurm.plugins.module_utils._pmix.servers import (
    find_servers,
    inspect_library,
    library_path,
)
from ansible_collections.nodemedic.slurm.plugins.module_utils._slurm.install import Daemon

NAME = "libpmix.so.99"  # so that no library of this machine's is found


def elf(constants, linkage=()):
    sections = [b"\0.rodata\0.dynstr\0", *("\0".join(map(str, texts)).encode() for texts in (constants, linkage))]
    body, table = b"", b""
    for name, content in zip((0, 1, 9), sections, strict=True):
        table += struct.pack("<I20xQQ24x", name, 64 + len(body), len(content))
        body += content
    return struct.pack("<6s34xQ10xHHH", b"\x7fELF\x02\x01", 64 + len(body), 64, 3, 0) + body + table


@pytest.fixture
def libraries(tmp_path):
    paths = [tmp_path / name / "lib" / NAME for name in ("a", "b")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_bytes(b"OpenPMIx 5.0.7a1 (\0pmix_mca_gds_hash_component\0pmix_mca_gds_shmem2_component\0")
    return paths


def test_a_built_in_folder_beats_what_slurmd_once_loaded_even_if_it_is_gone(libraries):
    first, other = libraries
    assert library_path(elf([first.parent, NAME]), str(other.parent), {str(other)}) == str(first)
    assert library_path(elf(["/gone/lib64", NAME]), str(other.parent), {str(other)}) == f"/gone/lib64/{NAME}"


def test_without_one_the_loader_searches(libraries):
    first, other = libraries
    assert library_path(elf([NAME], [f"/gone:{first.parent}"]), "", set()) == str(first)
    assert library_path(elf([NAME], [first.parent]), str(other.parent), set()) == str(other)
    assert library_path(elf([NAME], [first.parent]), str(other.parent), {str(first)}) == str(first)
    assert library_path(elf([NAME]), "", set()) == NAME


def test_the_folder_of_ucx_is_not_taken_for_that_of_pmix(libraries):
    ucx, real = libraries
    assert library_path(elf([NAME, ucx.parent, "%s/libucp.so"], [real.parent]), "", {str(real)}) == str(real)


def test_reads_version_and_components_built_in_or_not(libraries):
    (libraries[0].parent / "pmix").mkdir()
    (libraries[0].parent / "pmix/pmix_mca_psec_munge.so").touch()
    found = inspect_library(str(libraries[0]))
    assert (found["version"], found["gds"], found["psec"]) == ("5.0.7a1", ["hash", "shmem2"], ["munge"])


@pytest.mark.parametrize(
    ("mapped", "loaded"),
    [("mpi_pmix_v5.so", [False, True]), ("mpi_pmi2.so", [False, False]), ("auth_x.so", [None] * 2)],
)
def test_says_of_each_plugin_whether_slurmd_loaded_it(tmp_path, mapped, loaded):
    for name in ("mpi_pmix.so", "mpi_pmix_v4.so", "mpi_pmix_v5.so"):
        (tmp_path / name).write_bytes(elf([NAME]))
    servers = find_servers(Daemon(1, "slurmd", [], {}), {str(tmp_path / mapped)})
    assert [server["loaded"] for server in servers] == loaded


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 280), st.binary(max_size=16))
def test_a_damaged_file_gives_no_error(position, junk):
    image = elf(["a", "b"])
    assert section_strings(image[: min(position, len(image) - 64)], ".rodata") == []
    assert all(section_strings(image[:position] + junk + image[position + len(junk) :], ".rodata"))
