import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemedic.slurm.plugins.module_utils._errors import MedicError
from ansible_collections.nodemedic.slurm.plugins.module_utils._hooks.probe import patterns
from ansible_collections.nodemedic.slurm.plugins.module_utils._slurm.conf import Conf
from ansible_collections.nodemedic.slurm.plugins.module_utils._slurm.install import Daemon


def conf(text, **more):
    return Conf(
        "/site/slurm.conf", {"/site/slurm.conf": text, **{f"/site/{k}": v for k, v in more.items()}}.__getitem__
    )


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('A=1 ePiLoG = "/a b" B=2', "/a b"),
        ("Epilog=/a#b", "/a"),
        ("Epilog=/a\\#b", "/a#b"),
        ("Epilog=/a\\ # why\n/b", "/a/b"),
        ("Epilog=/a\r\nEpilog=/b\r\n", "/b"),
        ("#Epilog=/a\nTaskEpilog=/b\nEpilogSlurmctld=/c", None),
        ("PartitionName=p Epilog=/a", None),
    ],
)
def test_syntax(text, value):
    assert conf(text).get("Epilog") == value


@given(st.sampled_from(["Epilog", "EPILOG"]), st.text(" \t"), st.sampled_from(["", " # x", "\r"]), st.integers(0, 6))
def test_spacing_case_and_continuation_do_not_matter(key, gap, end, cut):
    path = "/etc/e"
    assert conf(f"\n{gap}{key}{gap}={gap}{path[:cut]}\\{end}\n{path[cut:]}{end}\n").get("epilog") == path


def test_includes():
    assert conf("ClusterName=Lab\ninclude %c", lab="Include more", more="Epilog=/a").get("Epilog") == "/a"
    with pytest.raises(MedicError, match="includes itself"):
        conf("Include slurm.conf")


def test_hook_lines_by_version():
    two = conf("Epilog=/a\nEpilog=b")
    assert patterns(two, "epilog", (23, 11, 9)) == ["/site/b"]
    assert patterns(two, "epilog", (24, 5, 0)) == ["/a", "/site/b"]


@pytest.mark.parametrize("words", ["-f /c", "-D -f/c", "-Df /c", "--systemd -s -f /c -N x"])
def test_a_daemons_own_config(words):
    assert Daemon(1, "slurmd", ["slurmd", *words.split()], {"SLURM_CONF": "/env"}).named_conf == "/c"
