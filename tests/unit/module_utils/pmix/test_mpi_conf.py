import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemedic.slurm.plugins.module_utils._errors import MedicError
from ansible_collections.nodemedic.slurm.plugins.module_utils._pmix import mpi_conf
from ansible_collections.nodemedic.slurm.plugins.module_utils._pmix.merge import with_variables
from ansible_collections.nodemedic.slurm.plugins.module_utils._pmix.repair import plan_edit

HASH = {"PMIX_MCA_gds": "hash"}
ITEM = "PMIX_MCA_gds=hash"
PIECES = ["PMIxEnv", "pmixenv", "=", " ", "\n", "\r\n", ";", '"', "#", "\\", "A=1", "PMIX_MCA_gds=^x", "\ufeff", "é"]


def variables(text):
    return mpi_conf.env_variables(list(mpi_conf.statements(text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PMIxEnv=A=1;B=2", {"A": "1", "B": "2"}),
        ('  pmixenv = "A=1" # B=2\r\n', {"A": "1"}),
        ("PMIxEnv=A=1,B=2", {"A": "1,B=2"}),
        ("PMIxEnv=A=1\nPMIxEnv=B=2", {"B": "2"}),
        ("PMIxEnv=A=1;\\\nB=2", {"A": "1", "B": "2"}),
        ('PMIxEnv="A=b c;B=2"', {"A": "b"}),
        ("PMIxDebug=0 PMIxEnv=A=1", {}),
        ("\ufeffPMIxEnv=A=1", {}),
        ("A=1\n#PMIxEnv=A=1", {}),
    ],
)
def test_reads_what_a_step_gets(text, expected):
    assert variables(text) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"PMIxEnv={ITEM}\n"),
        ("PMIxDebug=1", f"PMIxDebug=1\nPMIxEnv={ITEM}\n"),
        ("PMIxDebug=1\r\n", f"PMIxDebug=1\r\nPMIxEnv={ITEM}\r\n"),
        ("PMIxDebug=1\\\n", f"PMIxDebug=1\\\n\nPMIxEnv={ITEM}\n"),
        ("PMIxEnv=A=1# why\r\n", f"PMIxEnv=A=1;{ITEM}# why\r\n"),
        ("PMIxEnv=A=1;\n", f"PMIxEnv=A=1;{ITEM}\n"),
        ('PMIxEnv=""\n', f'PMIxEnv="{ITEM}"\n'),
        ('pmixenv = "A=1"', f'pmixenv = "A=1;{ITEM}"'),
        ("PMIxEnv=A=1;PMIX_MCA_gds=^shmem;B=2", f"PMIxEnv=A=1;{ITEM};B=2"),
        ("PMIxEnv=X_PMIX_MCA_gds=a", f"PMIxEnv=X_PMIX_MCA_gds=a;{ITEM}"),
        (f"PMIxEnv={ITEM}\nPMIxEnv=A=1\n", f"PMIxEnv={ITEM}\nPMIxEnv=A=1;{ITEM}\n"),
        ("PMIxEnv=A=1;\\\nB=2\n", f"PMIxEnv=A=1;\\\nB=2;{ITEM}\n"),
        (f"PMIxEnv={ITEM};A=1", f"PMIxEnv={ITEM};A=1"),
        ('PMIxEnv="A=b c"', f'PMIxEnv="{ITEM};A=b c"'),
        ("PMIxEnv=A=1; B=2", f"PMIxEnv={ITEM};A=1; B=2"),
    ],
)
def test_merges_and_keeps_the_rest(before, after):
    assert with_variables(before, HASH) == after


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(["", "PMIxEnv=", 'PMIxEnv="']), st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_an_edit_sets_one_variable_and_is_made_once_or_is_refused(head, tail):
    text = head + tail
    try:
        edited = with_variables(text, HASH)
    except MedicError:
        assert "pmix_mca_gds" in text.lower() or '"' in text or "\\" in text
        return
    assert variables(edited) == {**variables(text), **HASH}
    assert with_variables(edited, HASH) == edited
    assert edited.count("A=1") == text.count("A=1") or "PMIX_MCA_gds" in text


@pytest.mark.parametrize("bad", [{"A B": "1"}, {"A": "1;B=2"}, {"A": "1\nPMIxTimeout=soon"}, {"A": "#"}])
def test_refuses_what_would_not_stay_one_variable(bad):
    with pytest.raises(MedicError, match=r"not a variable name|may hold only"):
        with_variables("", bad)


def test_edits_the_included_file_that_holds_the_line_and_keeps_its_bytes(tmp_path):
    (tmp_path / "mpi.conf").write_text("PMIxEnv=OLD=1\nInclude %c.conf\nPMIxTimeout=0x10\nPMIxDirectConn=No\n")
    (tmp_path / "lab.conf").write_bytes(b"# caf\xe9\nPMIxEnv=A=1\n")
    edit = plan_edit(str(tmp_path / "mpi.conf"), HASH, "Lab")
    assert (edit.path, edit.new.content) == (str(tmp_path / "lab.conf"), b"# caf\xe9\nPMIxEnv=A=1;PMIX_MCA_gds=hash\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\nPMIxTimeout=soon\n", "line 2 has a value that would stop slurmd"),
        (b"pmixdirectconn=maybe\n", "would stop slurmd"),
        (b"Include absent.conf\n", "missing"),
        (b"Include mpi.conf\n", "includes itself"),
        ("PMIxEnv=A=1\n".encode("utf-16"), "UTF-16"),
        (b"# ours\rPMIxEnv=A=1\r", "CR alone"),
    ],
)
def test_refuses_a_file_that_slurmd_could_not_read(tmp_path, content, cause):
    (tmp_path / "mpi.conf").write_bytes(content)
    with pytest.raises(MedicError, match=cause):
        plan_edit(str(tmp_path / "mpi.conf"), HASH)
