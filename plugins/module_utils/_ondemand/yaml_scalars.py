"""The values of YAML's scalars, from their source text."""

import re
from typing import List, Match

_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029'))
_BREAKS = r"[ \t]*\n[ \t\n]*"
_IN_DOUBLE_QUOTES = re.compile(rf"\\(?:x[0-9a-fA-F]{{2}}|u[0-9a-fA-F]{{4}}|U[0-9a-fA-F]{{8}}|\n[ \t\n]*|.)|{_BREAKS}")


def plain(source: str) -> str:
    return re.sub(_BREAKS, lambda match: _fold(match[0]), source)


def quoted(source: str) -> str:
    """Raise ValueError for an escape that YAML lacks."""
    if source[0] == "'":
        return plain(source[1:-1]).replace("''", "'")
    return _IN_DOUBLE_QUOTES.sub(_unescape, source[1:-1])


def block(header: str, lines: List[str]) -> str:
    """`lines` have their line ends, but not their indentation."""
    text = "".join(lines)
    content = text.rstrip("\n")
    breaks = text[len(content) :]
    if header[0] == ">":  # only a break between two lines that start at the margin is folded
        content = re.sub(r"(?m)^([^ \t\n].*)(\n+)(?=[^ \t\n])", lambda match: match[1] + _fold(match[2]), content)
    if "+" in header:
        return content + breaks
    return content + breaks[:1] if content and "-" not in header else content


def _fold(breaks: str) -> str:
    return "\n" * (breaks.count("\n") - 1) or " "


def _unescape(match: Match[str]) -> str:
    text = match[0]
    if text[0] != "\\":
        return _fold(text)
    if text[1] == "\n":
        return "\n" * (text.count("\n") - 1)
    if len(text) > 2 and int(text[2:], 16) < 0x110000 and not 0xD800 <= int(text[2:], 16) <= 0xDFFF:
        return chr(int(text[2:], 16))
    if text[1] not in _ESCAPES:
        raise ValueError("an unknown escape")
    return _ESCAPES[text[1]]
