import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._pmix import mpi_conf, settings


@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        ("PMIxEnv=PMIx_MCA_gds=hash", "in that case"),
        ("PMIxEnv=PMIX_MCA_GDS=hash", "in that case"),
        ("PMIX_MCA_gds=hash", "starts with PMIxEnv="),
        ("PMIxEnv=A=1,PMIX_MCA_gds=hash", "semicolons"),
        ('PMIxEnv="A=1; PMIX_MCA_gds=hash"', "no space"),
        ("PMIxEnv=PMIX_MCA_gds='hash'", "quote"),
        ("PMIxEnv=PMIX_MCA_gds=hash\nPMIxEnv=A=1", "later"),
        ("\ufeffPMIxEnv=PMIX_MCA_gds=hash", "byte order mark"),
    ],
)
def test_names_why_a_line_of_mpi_conf_does_nothing(text, flaw):
    (setting,) = settings.in_mpi_conf(list(mpi_conf.statements(text)))
    assert flaw in setting.flaw


def test_only_the_setting_itself_is_quoted():
    text = "# PMIX_MCA_gds=ds21\nPMIxEnv=KEY=s3cret;PMIX_MCA_gds=hash;PMIX_MCA_gds_base_verbose=1"
    found = list(settings.in_mpi_conf(list(mpi_conf.statements(text))))
    assert found == [settings.Setting("mpi_conf", "mpi.conf line 2", "gds", "hash", "PMIX_MCA_gds=hash")]


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ('echo "export PMIX_MCA_gds=hash"', ["hash"]),
        ("# echo export PMIX_MCA_gds=hash", []),
        ("export PMIX_MCA_gds=hash", []),
    ],
)
def test_a_task_prolog_counts_only_by_what_it_prints(tmp_path, line, values):
    (tmp_path / "prolog").write_text(f"#!/bin/sh\n{line}\n")
    assert [setting.value for setting in settings.in_task_prolog(str(tmp_path / "prolog"))] == values


def test_reads_the_parameter_files_of_this_library_only(tmp_path):
    (tmp_path / "a/etc").mkdir(parents=True)
    (tmp_path / "a/etc/pmix-mca-params.conf").write_bytes(b"#gds = ds21\r\n gds = hash\r\ngds_base_verbose = 1\r\n")
    assert [setting.value for setting in settings.in_parameter_files(f"{tmp_path}/a/lib/libpmix.so")] == ["hash"]
    assert list(settings.in_parameter_files(f"{tmp_path}/b/lib/libpmix.so")) == []
