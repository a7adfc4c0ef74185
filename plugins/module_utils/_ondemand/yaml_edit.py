"""Adds to YAML text without rewriting any of it.

Each function proposes splices, the most natural first, and takes the first that parses to exactly the data intended.
"""

import json
import re
from typing import Any, Iterable, Iterator, List, NamedTuple, Optional, Sequence

from .._errors import MedicError
from .yaml_tree import Node, YamlError, as_ruby_reads, column_of, parse

_LINE_START = re.compile(r"""(?:^["']?|\n|\\n)(?:[ \t]|\\t)*""")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def create_text(raw: str, path: Sequence[str], value: str) -> str:
    """Give a key that is absent or null a text of whole lines, creating the mappings on the way to it."""
    text = as_ruby_reads(raw)
    return _first_that_means(raw, _creations(text, parse(text), path, value), path, value)


def insert_lines(raw: str, path: Sequence[str], number: int, lines: List[str]) -> str:
    """Put lines above line `number` of the text at `path`, indented like it."""
    text = as_ruby_reads(raw)
    root = parse(text)
    node, old = root.at(*path), root.at(*path).value.split("\n")
    indent = old[number][: len(old[number]) - len(old[number].lstrip(" \t"))]
    value = "\n".join([*old[:number], *(indent + line for line in lines), *old[number:]])
    margin = " " * (column_of(text, root.at(*path[:-1]).start) + 2)
    splices = (
        Splice(spot, spot, addition)
        for spot in (node.start + match.end() for match in _LINE_START.finditer(text[node.start : node.end]))
        if text[spot : spot + 1] in (old[number].lstrip(" \t")[:1], "\\")
        for addition in _spellings(node.style, lines, indent, _indentation_before(text, spot) or margin)
    )
    return _first_that_means(raw, splices, path, value)


def _spellings(style: str, lines: List[str], indent: str, margin: str) -> List[str]:
    if style == '"':
        return [json.dumps("".join(f"{line}\n{indent}" for line in lines))[1:-1]]
    escaped = [line.replace("'", "''") if style == "'" else line for line in lines]
    # Where a line break folds to a space, it takes a blank line to keep it.
    return ["".join(f"{line}{breaks}{margin}" for line in escaped) for breaks in ("\n", "\n\n")]


def _indentation_before(text: str, position: int) -> Optional[str]:
    before = text[position - column_of(text, position) : position]
    return None if before.strip(" \t") else before


def _creations(text: str, root: Node, path: Sequence[str], value: str) -> Iterator[Splice]:
    parent, missing = root, list(path)
    while parent.at(missing[0]).kind == "map" and len(missing) > 1:
        parent = parent.at(missing.pop(0))
    entry, column = parent.entry(missing[0]), column_of(text, parent.start)
    step = _step(text, root)
    if entry and entry[1].style == "empty" and parent.style == "block":
        below = _next_line(text, entry[1].end)
        if missing[1:]:
            yield Splice(below, below, _block(missing[1:], value, column + step, step))
        yield Splice(below, below, " " * (column + step) + _flow(missing[1:], value) + "\n")
    if entry:
        null = entry[1]
        yield Splice(null.start, null.end, " " * (null.style == "empty") + _flow(missing[1:], value))
    elif parent.style == "flow":
        pair = _flow(missing, value)[1:-1] + (", " if parent.value else "")
        spot = parent.value[0][0].start if parent.value else parent.start + 1
        yield Splice(spot, spot, pair)
    else:
        # Below the last entry; or above the first, if the file's end or a deep comment is in the way.
        for spot in (_next_line(text, parent.end), parent.start - column):
            yield Splice(spot, spot, _block(missing, value, column, step))


def _step(text: str, root: Node) -> int:
    """Return the width by which the file indents."""
    inner = [value for _key, value in root.value if value.style == "block"]
    return max(column_of(text, inner[0].start) - column_of(text, root.start), 2) if inner else 2


def _next_line(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


def _block(keys: Sequence[str], value: str, column: int, step: int) -> str:
    heads = "\n".join(f"{' ' * (column + step * depth)}{key}:" for depth, key in enumerate(keys))
    margin = " " * (column + step * len(keys))
    return f"{heads} |\n" + "".join(margin + line for line in value.splitlines(True))


def _flow(keys: Sequence[str], value: str) -> str:
    return f'{{"{keys[0]}": {_flow(keys[1:], value)}}}' if keys else json.dumps(value)


def _first_that_means(raw: str, splices: Iterable[Splice], path: Sequence[str], value: str) -> str:
    intended = _with(parse(as_ruby_reads(raw)).data(), path, value)
    for splice in splices:
        edited = _apply(raw, splice)
        try:
            if parse(as_ruby_reads(edited)).data() == intended:
                return edited
        except YamlError:
            continue
    raise MedicError("is written in a style that cannot take another line safely")


def _with(data: Any, path: Sequence[str], value: str) -> Any:
    if not path:
        return value
    if data is not None and not isinstance(data, dict):
        raise MedicError("has no mapping to stand in")
    return {**(data or {}), path[0]: _with((data or {}).get(path[0]), path[1:], value)}


def _apply(raw: str, splice: Splice) -> str:
    """A splice counts in Unix line ends. What it adds ends its lines as its neighbour does."""
    offsets = [match.start() for match in re.finditer(r"\r\n|.|\Z", raw, re.DOTALL)]
    start, end = offsets[splice.start], offsets[splice.end]
    neighbour = raw.rfind("\n", 0, start) if "\n" in raw[:start] else raw.find("\n")
    line_end = "\r\n" if neighbour > 0 and raw[neighbour - 1] == "\r" else "\n"
    return raw[:start] + splice.text.replace("\n", line_end) + raw[end:]
