import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._controller import eligibility
from ansible_collections.nodemedic.slurm.plugins.module_utils._slurm.node import Node

NODE = Node("c01", "idle", ["drain"], partitions=["p"], cpus_free=8, memory_free=8000, gpus_free=2)
ROOT = {"user": "root", "partition": None}


@pytest.mark.parametrize("limit", [{"State": "DRAIN"}, {"DisableRootJobs": "YES"}, {"MinNodes": "2"}])
def test_a_partition_that_takes_no_proof_job(limit):
    partitions = {"p": {"PartitionName": "p", "State": "UP"}}
    assert eligibility.choose_partition(NODE, partitions, ROOT) == partitions["p"]
    assert "no proof job can start" in eligibility.choose_partition(NODE, {"p": partitions["p"] | limit}, ROOT).why


def test_the_job_takes_all_that_the_partition_allows():
    options = eligibility.free_resources(NODE, {"MaxCPUsPerNode": "4", "MaxMemPerCPU": "500"})
    assert options == ["--ntasks=1", "--cpus-per-task=4", "--mem=2000", "--gres=gpu:2"]


@pytest.mark.parametrize(
    ("state", "flags"), [("future", []), ("down", ["powered_down"]), ("idle", ["drain", "reboot_requested"])]
)
def test_hands_off(state, flags):
    assert eligibility.hands_off(Node("c01", state, flags), {})
    assert not eligibility.hands_off(NODE, {})


@pytest.mark.parametrize(
    ("name", "flags", "start", "counts"),
    [
        ("m", "MAINT", 0, True),
        ("m", "OVERLAP", 600, True),
        ("m", "MAINT", 9000, False),
        ("m", "FLEX", 0, False),
        ("nodemedic_c01", "OVERLAP", 0, False),
    ],
)
def test_reservations_that_get_past_a_fence(name, flags, start, counts):
    record = {"ReservationName": name, "Flags": flags, "StartTime": str(start), "EndTime": "99999", "Nodes": "c[01-02]"}
    assert ("c02" in eligibility.open_reservations([record], now=1)) == counts
