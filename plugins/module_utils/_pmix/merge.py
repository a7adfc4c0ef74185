"""Sets a variable in the PMIxEnv of mpi.conf's text, and keeps every other character."""

import re
from typing import Dict, Iterator

from .._errors import MedicError
from .mpi_conf import env_statement, env_variables, statements

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_VALUE = re.compile(r"[\w,.:^/@+=%-]*", re.ASCII)
_OPENING = re.compile(r'[^=]*=(?:\s|\\\s*\n)*"?')
_WORD = re.compile(r'(?:\\[ \t\r]*\n|\\.|[^\s#"\\])*')


def with_variables(text: str, variables: Dict[str, str]) -> str:
    for name, value in variables.items():
        if not _NAME.fullmatch(name):
            raise MedicError(f"{name!r} is not a variable name")
        if not _VALUE.fullmatch(value):
            raise MedicError(f"the value of {name} may hold only letters, digits and _,.:^/@+=%- to fit in PMIxEnv")
        text = _with_variable(text, name, value)
    return text


def _with_variable(text: str, name: str, value: str) -> str:
    """Take the first edit that, read back by Slurm's rules, changes this variable and no other."""
    wanted = {**env_variables(list(statements(text))), name: value}
    for edited in _edits(text, name, f"{name}={value}"):
        if env_variables(list(statements(edited))) == wanted:
            return edited
    raise MedicError(f"PMIxEnv is written in a way that cannot be edited safely; set {name} in it by hand")


def _edits(text: str, name: str, item: str) -> Iterator[str]:
    yield text
    statement = env_statement(list(statements(text)))
    if statement is None:
        end = "\r\n" if "\r\n" in text else "\n"
        for gap in range(3):  # the last line may lack its end, or end in a backslash
            if gap or text.endswith("\n") or not text:
                yield f"{text}{end * gap}PMIxEnv={item}{end}"
        return
    start = _skip(_OPENING, text, statement.start)
    stop = _skip(_WORD, text, start)
    old = text[start:stop]
    replaced = re.sub(rf"(^|[;\n]){name}=[^;\\]*", lambda match: match[1] + item, old)
    separator = "" if old.endswith(";") or not old else ";"
    # In front, it does not come between the site's words where a space has cut them in two.
    is_cut = bool(re.search(r"\s", statement.value) or re.search(r"; +\S", statement.text))
    appended = [] if is_cut else [f"{old}{separator}{item}"]
    for new in (replaced, *appended, f"{item};{old}"):
        yield text[:start] + new + text[stop:]


def _skip(pattern: "re.Pattern[str]", text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
