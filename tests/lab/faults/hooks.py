"""Broken Prolog and Epilog scripts, and an admin's drain that must be left alone."""

from functools import partial

from lab.cluster import Cluster
from lab.fault import Fault, expect_drained, expect_in_service
from lab.host_files import HEALTHY_HOOK
from lab.layout import CONTROLLER

ADMIN_REASON = "DIMM B2 to be replaced"

_NEEDS_WLM = """\
#!/bin/bash
if [ -z "$WLM" ]; then
    echo "Cannot determine a workload manager name"
    exit 1
fi
"""
_HEALTH_CHECK = """\
#!/bin/bash
echo "GPU 3: uncorrectable ECC error"
exit 1
"""


def _hook_fault(  # noqa: PLR0913
    name: str,
    story: str,
    cause: str,
    script: str | None,
    *,
    cured: bool,
    mode: int = 0o755,
    hook: str = "Epilog",
    demo: bool = False,
) -> Fault:
    """Make the fault of a hook that is replaced by the script, or removed if there is none."""
    path, reason = f"/etc/slurm/{hook.lower()}.sh", f"{hook} error"

    def inject(cluster: Cluster, node: str) -> None:
        if script is None:
            cluster.sh(node, f"rm {path}")
        else:
            cluster.write(node, path, script, mode)
        cluster.run_job(node)
        expect_drained(cluster, node, reason)

    verify = expect_in_service if cured else partial(expect_drained, reason=reason)
    return Fault(name, story, cause, cured, inject, verify, demo=demo)


def _drain_by_hand(cluster: Cluster, node: str) -> None:
    cluster.sh(CONTROLLER, f"scontrol update NodeName={node} State=DRAIN Reason='{ADMIN_REASON}'")


_cured = partial(_hook_fault, cured=True)
_held = partial(_hook_fault, cured=False)

FAULTS = (
    _cured(
        "not_executable", "The Epilog lost its execute bit", "hook_not_executable", HEALTHY_HOOK, mode=0o644, demo=True
    ),
    _cured(
        "crlf",
        "The Epilog was saved with Windows line ends",
        "hook_crlf",
        HEALTHY_HOOK.replace("\n", "\r\n"),
        demo=True,
    ),
    _cured("bom", "The Epilog was saved with a byte order mark", "hook_crlf", f"\ufeff{HEALTHY_HOOK}"),
    _cured(
        "no_shebang",
        "The Epilog has no #! line",
        "hook_no_shebang",
        'if [ -d /scratch ]; then\n    echo "job $SLURM_JOB_ID ended"\nfi\nexit 0\n',
    ),
    _cured(
        "env_missing", "The Epilog needs a variable that slurmd does not set", "hook_env_missing", _NEEDS_WLM, demo=True
    ),
    _cured(
        "prolog_not_executable",
        "The Prolog lost its execute bit",
        "hook_not_executable",
        HEALTHY_HOOK,
        mode=0o644,
        hook="Prolog",
    ),
    _held("missing", "The Epilog was deleted", "hook_missing", None),
    _held(
        "bad_interpreter",
        "The Epilog's interpreter is not installed",
        "hook_bad_interpreter",
        "#!/opt/site/bin/bash\nexit 0\n",
    ),
    _held(
        "syntax_error",
        "The Epilog has an `if` without a `fi`",
        "hook_syntax_error",
        "#!/bin/bash\nif true; then\n    exit 0\n",
    ),
    _held(
        "exit_nonzero", "A health check in the Epilog found a bad GPU", "hook_exit_nonzero", _HEALTH_CHECK, demo=True
    ),
    _held("killed_by_signal", "The Epilog dies of SIGBUS", "hook_killed_by_signal", "#!/bin/bash\nkill -BUS $$\n"),
    Fault(
        name="admin_drain",
        story="An admin drained the node for a repair",
        cause=None,
        cured=False,
        inject=_drain_by_hand,
        verify=partial(expect_drained, reason=ADMIN_REASON),
        demo=True,
    ),
)
