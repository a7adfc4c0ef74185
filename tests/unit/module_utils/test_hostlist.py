import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemedic.slurm.plugins.module_utils._errors import MedicError
from ansible_collections.nodemedic.slurm.plugins.module_utils._hostlist import compress, expand


@pytest.mark.parametrize(
    ("hostlist", "names"),
    [
        ("n[1-3,07-10]", "n1 n2 n3 n07 n08 n09 n10"),
        ("r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2"),
        (" a, b\r\nc[9-10]-ib ", "a b c9-ib c10-ib"),
        ("", ""),
    ],
)
def test_expand(hostlist, names):
    assert expand(hostlist) == names.split()


@pytest.mark.parametrize(
    ("hostlist", "cause"),
    [
        ("c[1-3", "unbalanced"),
        ("c[3-1]", "backwards"),
        ("c[a-b]", "not a list of numbers"),
        ("c[1-99999999999]", "at most"),
        ("a[1-9999]b[1-9999]c[1-9999]", "at most"),
    ],
)
def test_a_bad_hostlist_is_refused_by_cause(hostlist, cause):
    with pytest.raises(MedicError, match=cause):
        expand(hostlist)


def test_compress():
    assert compress(["c10", "c09", "c01", "c02", "login", "g7", "c02"]) == "c[01-02,09-10],g7,login"


@given(st.sets(st.from_regex(r"(c|r[12]n|gpu-)(0?[0-9]|0?[19][09]|100)?", fullmatch=True)))
def test_expand_undoes_compress(names):
    assert sorted(expand(compress(names))) == sorted(names)
