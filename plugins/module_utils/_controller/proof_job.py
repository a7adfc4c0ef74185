"""The jobs of a proof: their scripts, their sbatch options, and how one ended."""

import math
import os
import pwd
import re
import shlex
from typing import TYPE_CHECKING, Dict, List, NamedTuple, Optional, Sequence

from .._errors import MedicError

if TYPE_CHECKING:
    from .._slurm.client import Job
    from .placement import Placement

JOB_NAME = "nodemedic-proof"
UNDERWAY = {"PENDING", "CONFIGURING", "RUNNING", "COMPLETING", "SUSPENDED", "SIGNALING", "STAGE_OUT"}
_NO_HOME = ("/", "/nonexistent")
_HOME_SCRIPT = """#!/bin/sh
cd {home} || exit 11
file=$(mktemp .nodemedic-proof.XXXXXX) || exit 12
echo proof > "$file" && sync "$file"
written=$?
rm "$file" && [ "$written" = 0 ] || exit 12
"""


class Canary(NamedTuple):
    """Who runs proof jobs, and the admin's choices for them."""

    user: str = "root"
    partition: Optional[str] = None
    account: Optional[str] = None
    qos: Optional[str] = None
    args: Sequence[str] = ()


class Check(NamedTuple):
    """A batch script that exits 0 if all is well. Its output stays on the node, so its exit code must tell."""

    name: str
    script: str
    user: Optional[str] = None  # None: the canary user
    args: Optional[List[str]] = None  # for sbatch
    exit_codes: Optional[Dict[str, str]] = None  # what each other code means
    inconclusive: Optional[List[int]] = None  # the codes among them that prove nothing either way
    minutes: int = 2
    optional: bool = False  # if it cannot run, the proof goes on without it


def node_check(user: str) -> Check:
    """Return the job that every node gets. Unless root runs it, it writes and removes a file in the user's home."""
    name, home = "a job on all free resources", _home(user)
    if not home:
        return Check(name, "#!/bin/sh\nexit 0\n")
    meanings = {"11": f"{user} cannot enter {home} on the node", "12": f"{user} cannot write to {home} on the node"}
    script = _HOME_SCRIPT.format(home=shlex.quote(home))
    return Check(f"{name}, writing to {home}", script, args=[f"--chdir={home}"], exit_codes=meanings)


def site_check(script: str, user: str, timeout: int) -> Check:
    """Return the job for medic_proof_script, from its text as an editor on any system may have saved it."""
    text = script.replace("\r\n", "\n").lstrip("\ufeff \t\n")
    if not text.startswith("#!"):
        raise MedicError("medic_proof_script is not a batch script: its first line must be like #!/bin/bash")
    home = _home(user) or "/"
    args = [f"--chdir={home}", f"--export=ALL,HOME={home},USER={user},LOGNAME={user}"]
    return Check("medic_proof_script", text.rstrip("\n") + "\n", args=args, minutes=math.ceil(timeout / 60))


def sbatch_options(check: Check, canary: Canary, placement: "Placement", where: Sequence[str] = ()) -> List[str]:
    route, size = placement.route, placement.size
    options = [f"--job-name={JOB_NAME}", "--no-requeue", "--nodes=1", "--chdir=/", "--output=/dev/null"]
    options += ["--error=/dev/null", f"--time={min(check.minutes, placement.minutes)}", *where]
    named = {"partition": route.partition, "account": route.account, "qos": route.qos}
    options += [f"--{key}={value}" for key, value in named.items() if value]
    if size:
        options += ["--ntasks=1", f"--cpus-per-task={size.cpus}"] if size.cpus > 1 else []
        options += [f"--gres=gpu:{size.gpus}"] if size.gpus else []
        # sbatch refuses two ways of asking for memory.
        asked = [*canary.args, *(check.args or []), *re.findall(r"^#SBATCH.*", check.script, re.MULTILINE)]
        options += [] if any("--mem-per-" in words for words in asked) else [f"--mem={size.memory}"]
    return [*options, *canary.args, *(check.args or [])]


def exit_code(job: "Job") -> Optional[int]:
    return os.WEXITSTATUS(job.status) if job.status > 0 and os.WIFEXITED(job.status) else None


def describe_failure(job: "Job", check: Check) -> str:
    code = exit_code(job)
    meaning = (check.exit_codes or {}).get(str(code))
    if meaning:
        return f"proof job {job.id}: {meaning}"
    return f"proof job {job.id} ({check.name}) ended {job.state}" + (f" with exit code {code}" if code else "")


def _home(user: str) -> Optional[str]:
    """Return the home that a proof should try. Root's is local to the node, and service accounts have none."""
    try:
        account = pwd.getpwnam(user)
    except KeyError:  # sbatch cannot be run as this user either, and that error names the cause.
        return None
    return account.pw_dir if account.pw_uid and account.pw_dir not in _NO_HOME else None
