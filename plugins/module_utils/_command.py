"""Deadlines: for commands, and for Python code that may touch a hung mount."""

import contextlib
import glob
import itertools
import json
import os
import pwd
import select
import signal
import subprocess
import time
from typing import IO, Any, Callable, Dict, Iterator, List, NamedTuple, NoReturn, Optional, Sequence, Set, cast

from ._errors import MedicError

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
CLEAN_ENV = {"PATH": SYSTEM_PATH, "LC_ALL": "C"}


class DeadlineError(MedicError):
    """No answer came in time."""


class UnknownUserError(MedicError):
    """A command was to run as a user who does not exist here."""


class Result(NamedTuple):
    rc: int
    out: str
    err: str


def run(
    argv: Sequence[str],
    timeout: float = 20,
    stdin: bytes = b"",
    env: Optional[Dict[str, str]] = None,
    user: Optional[str] = None,
) -> Result:
    """Run a command with no shell, a clean environment and a deadline; AnsibleModule.run_command has none."""
    process = _start(argv, env, user, subprocess.PIPE, subprocess.PIPE)
    try:
        out, err = process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired:
        process.kill()  # and no wait: it may be in uninterruptible sleep
        raise DeadlineError(f"{os.path.basename(argv[0])} gave no answer in {timeout:g} s") from None
    return Result(process.returncode, out.decode(errors="replace"), err.decode(errors="replace"))


@contextlib.contextmanager
def output_of(argv: Sequence[str], stdin: int = subprocess.DEVNULL) -> Iterator[IO[bytes]]:
    """Stream a search's output, where exit 1 means no match. Use it under `isolated`, which supplies the deadline."""
    with _start(argv, None, None, stdin, subprocess.DEVNULL) as process:
        try:
            yield cast("IO[bytes]", process.stdout)
        except BaseException:
            process.kill()
            raise
    if process.returncode not in (0, 1, -signal.SIGPIPE):
        raise MedicError(f"{argv[0]} failed with status {process.returncode}")


def _start(
    argv: Sequence[str], env: Optional[Dict[str, str]], user: Optional[str], stdin: int, stderr: int
) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(  # pylint: disable=ansible-bad-function,subprocess-popen-preexec-fn
            argv,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd="/",
            env={**CLEAN_ENV, **(env or {})},
            preexec_fn=_switch_to(user) if user else None,  # noqa: PLW1509
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise MedicError(f"cannot run {argv[0]}{' as ' + user if user else ''}: {error}") from error


def _switch_to(user: str) -> Callable[[], None]:
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        raise UnknownUserError(f"this host knows no user {user}") from None

    def switch() -> None:
        if account.pw_uid != os.geteuid():
            os.initgroups(user, account.pw_gid)
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)

    return switch


def isolated(work: Callable[[], Any], timeout: float) -> Any:
    """Return work(), as JSON data, from a child process that is abandoned at the deadline."""
    (answer,) = isolated_in_turn([work], timeout)
    if isinstance(answer, MedicError):
        raise answer
    return answer


def isolated_in_turn(works: Sequence[Callable[[], Any]], timeout: float) -> List[Any]:
    """Return each work's value or its MedicError. They share a child, and a new one goes on after one that hangs."""
    answers: List[Any] = []
    while len(answers) < len(works):
        answers += _answers_of_one_child(works[len(answers) :], timeout)
    return answers


def _answers_of_one_child(works: Sequence[Callable[[], Any]], timeout: float) -> Iterator[Any]:
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        _answer(works, writer)
    os.close(writer)
    with open(reader, "rb", buffering=0) as pipe:
        for line in itertools.islice(_lines(pipe, timeout), len(works)):
            if line is None:
                yield _abandon(child, timeout)
                return
            answer = json.loads(line or b'{"error": "the process died"}')
            yield MedicError(answer["error"]) if "error" in answer else answer["value"]
    os.waitpid(child, 0)


def _answer(works: Sequence[Callable[[], Any]], writer: int) -> NoReturn:
    try:
        os.setsid()
        # A stuck child that kept these open would keep the SSH session open too.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        with os.fdopen(writer, "w") as pipe:
            for work in works:
                pipe.write(_reply(work) + "\n")
                pipe.flush()
    finally:
        os._exit(0)


def _reply(work: Callable[[], Any]) -> str:
    try:
        return json.dumps({"value": work()})
    except Exception as error:  # noqa: BLE001
        kind = "" if isinstance(error, (MedicError, OSError)) else f"{type(error).__name__}: "
        return json.dumps({"error": f"{kind}{error}"})


def _abandon(child: int, timeout: float) -> DeadlineError:
    files = ", ".join(sorted(_open_files(child) - _open_files(os.getpid())))
    os.killpg(child, signal.SIGKILL)
    why = f"{files} may be too large, or its mount hung" if files else "a mount may be hung"
    return DeadlineError(f"no answer in {timeout:g} s; {why}")


def _open_files(pid: int) -> Set[str]:
    """Return the paths that a process has open. Reading these links touches no file system of theirs."""
    paths = set()
    for link in glob.glob(f"/proc/{pid}/fd/*"):
        with contextlib.suppress(OSError):  # It has just been closed.
            paths.add(os.readlink(link))
    return {path for path in paths if path.startswith("/") and not path.startswith(("/dev/", "/proc/"))}


def _lines(pipe: IO[bytes], timeout: float) -> Iterator[Optional[bytes]]:
    """Yield each line. The last item is empty if the pipe was closed, and None if a line took too long."""
    end, rest = time.monotonic() + timeout, b""
    while select.select([pipe], [], [], max(0, end - time.monotonic()))[0]:
        chunk = pipe.read(1 << 16)
        if not chunk:
            yield b""
            return
        rest += chunk
        if b"\n" in chunk:
            *whole, rest = rest.split(b"\n")
            yield from whole
            end = time.monotonic() + timeout
    yield None
