import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._ondemand import shell

UNSET = "unset SLURM_EXPORT_ENV"


@pytest.mark.parametrize(
    ("script", "steps"),
    [
        (UNSET, "kept"),
        ("module reset; unset -v A SLURM_EXPORT_ENV # why", "kept"),
        ('export A=1 SLURM_EXPORT_ENV="all"', "kept"),
        ("SLURM_EXPORT_ENV=ALL,A=1", "kept"),
        ("export -n SLURM_EXPORT_ENV", "kept"),
        ("export SRUN_EXPORT_ENV=ALL", "kept"),
        (f"{UNSET}\nf() {{\n  echo $(date) ')'\n}}\ncase $a in\n b) true ;;\nesac", "kept"),
        (f"cat >inner <<'END'\n{UNSET}", "kept"),
        (f"if true; then\n{UNSET}", "kept"),
        (f"cat <<END\nif it's so\nEND\n{UNSET}", "kept"),
        (f"{UNSET}\nexport SLURM_EXPORT_ENV=NONE", "restricted"),
        (f"export SRUN_EXPORT_ENV=ALLOWED\n{UNSET}", "restricted"),
        (f"# {UNSET}", None),
        (f"echo '; {UNSET}'", None),
        (f"{UNSET}_OLD", None),
        ("SRUN_EXPORT_ENV=ALL", None),
        ("SLURM_EXPORT_ENV=ALL true", None),
        ("export SBATCH_EXPORT=ALL", None),
        (f'[ "$SLURM_EXPORT_ENV" = NONE ] && {UNSET}', None),
        (f"if false; then {UNSET}; fi", None),
        (f"if false; then\n{UNSET}\nelse", None),
        (f"({UNSET})", None),
        (f"function never {{\n{UNSET}\n}}", None),
        (f"cat >note <<END\n{UNSET}\nEND", None),
    ],
)
def test_only_what_is_sure_to_run_counts(script, steps):
    assert shell.step_environment(shell.settings_of(script)) == steps


@pytest.mark.parametrize(
    ("script", "sets"),
    [("export HOME=/a", True), (': "${HOME:=/a}"', True), ("JAVA_HOME=/a", False), ("# HOME=/a", False)],
)
def test_sets_home(script, sets):
    assert shell.sets_home(script) is sets
