"""Reads YAML as libyaml does, and keeps where each node stands. A portal has no PyYAML.

Scalars stay text. Tags, directives and complex keys are refused, never guessed at. No message quotes the file.
"""

import re
from typing import Any, Iterator, List, NamedTuple, Optional, Tuple

from .._errors import MedicError
from . import yaml_scalars

_MAX_DEPTH = 40
_END = r"(?=[ \t\n]|\Z)"
_NAME = r"[0-9A-Za-z_-]+"
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'(?!')""", re.DOTALL)
_PLAIN_START = re.compile(r"""[^-?: \t\n,\[\]{}#&*!|>'"%@`]|[-?:][^ \t\n]""")
_PLAIN_LINE = {
    False: re.compile(r"(?:[^ \t\n:]|:(?=[^ \t\n])|[ \t]+(?=[^ \t\n#:]|:[^ \t\n]))+"),
    True: re.compile(r"(?:[^ \t\n:,\[\]{}]|:(?=[^ \t\n])|[ \t]+(?=[^ \t\n#:,\[\]{}]|:[^ \t\n]))+"),
}
_ANCHOR = re.compile(rf"&{_NAME}{_END}[ \t]*")
_ALIAS = re.compile(rf"\*{_NAME}(?=[ \t\n,\]}}]|\Z)")
_COLON = re.compile(rf"[ \t]*:{_END}")
_DASH = re.compile(rf"-{_END}")
_MARKER = re.compile(rf"^(?:---|\.\.\.){_END}", re.MULTILINE)
_BLOCK_HEADER = re.compile(r"([|>](?:[+-][1-9]?|[1-9][+-]?)?)[ \t]*(?:#.*)?(?:\n|\Z)")
_GAP = re.compile(r"(?:[ \t\n]+|#.*)*")
_SPACE = re.compile(r"[ \t\n]*")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_ODD_BREAK = re.compile("[\r\x85\u2028\u2029\ufeff]")


class YamlError(MedicError):
    """`certain`: libyaml rejects it too. Otherwise it is only beyond this reader."""

    def __init__(self, line: int, what: str, certain: bool) -> None:
        super().__init__(f"line {line} has {what}")
        self.line, self.certain = line, certain


class Node(NamedTuple):
    kind: str  # map, list, scalar or alias
    style: str  # block or flow; for a scalar plain, empty or its first character
    value: Any  # pairs of nodes, nodes, or text
    start: int
    end: int

    @property
    def is_null(self) -> bool:
        return self.style == "empty" or (self.style == "plain" and self.value.lower() in ("~", "null"))

    @property
    def text(self) -> Optional[str]:
        return self.value if self.kind == "scalar" and not self.is_null else None

    def entry(self, name: str) -> Optional[Tuple["Node", "Node"]]:
        """Of repeated keys the last wins."""
        pairs = self.value if self.kind == "map" else []
        return next(((key, value) for key, value in reversed(pairs) if key.value == name), None)

    def at(self, *path: str) -> "Node":
        """What is absent is null."""
        entry = self.entry(path[0]) if path else None
        return entry[1].at(*path[1:]) if entry else (_empty(self.start) if path else self)

    def data(self) -> Any:
        if self.kind == "map":
            return {key.value: value.data() for key, value in self.value}
        return [item.data() for item in self.value] if self.kind == "list" else self.text

    def walk(self) -> Iterator["Node"]:
        yield self
        children = [node for pair in self.value for node in pair] if self.kind == "map" else self.value
        for child in children if self.kind in ("map", "list") else []:
            yield from child.walk()


def as_ruby_reads(text: str) -> str:
    """Give the text Unix line ends. Ruby counts a byte order mark as indentation, which spoils a first `---`."""
    return re.sub("^\ufeff", " ", text).replace("\r\n", "\n")


def parse(text: str) -> Node:
    """Return the first document, which is all that Ruby loads. `text` is from `as_ruby_reads`."""
    return _Reader(text, 0).document()


def parse_value(text: str, position: int, indent: int, in_flow: bool) -> Node:
    """Return the value that follows a key's colon, whatever the text around it is."""
    reader = _Reader(text, position)
    return reader.flow_node(indent, 0) if in_flow else reader.block_node(indent, 0, after_key=True)


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def column_of(text: str, position: int) -> int:
    return position - text.rfind("\n", 0, position) - 1


def _empty(position: int) -> Node:
    return Node("scalar", "empty", "", position, position)


class _Reader:
    """`indent` is always the column of the enclosing block collection."""

    def __init__(self, text: str, position: int) -> None:
        self.text, self.at = text, position

    def document(self) -> Node:
        for pattern, what, certain in (
            (_UNPRINTABLE, "a control character, or bytes that are not UTF-8", True),
            (_ODD_BREAK, "a lone carriage return or an invisible mark", False),
        ):
            found = pattern.search(self.text)
            if found:
                raise YamlError(line_of(self.text, found.start()), what, certain)
        self._skip()
        if self._char() == "%":
            raise self._error("a directive", certain=False)
        if self._at_marker() and self._char() == "-":
            self.at += 3
        root = self.block_node(-1, 0, after_key=not self._starts_line())
        self._skip()
        if not self._at_end():
            raise self._error("text outside the document", certain=False)
        return root

    def block_node(self, indent: int, depth: int, after_key: bool) -> Node:
        before = self.at
        self._skip()
        is_list = bool(_DASH.match(self.text, self.at))
        is_outside = self._starts_line() and self._column() + (is_list and after_key) <= indent
        if self._at_end() or is_outside:
            if self._char() in ("|", ">"):
                raise self._error("a block scalar that is not indented", certain=False)
            return _empty(before)
        self._refuse_rarities(depth)
        if is_list or self._sees_key():
            if after_key and not self._starts_line():
                raise self._error("a second key or a list item on one line; quote the value")
            return self._list(depth) if is_list else self._map(depth)
        if self._take(_ANCHOR):
            return self.block_node(indent, depth + 1, after_key or self._char() not in "#\n")
        node = self._block_scalar(indent) if self._char() in "|>" else self._inline(indent, depth, in_flow=False)
        if node.style in ("flow", "alias") and _COLON.match(self.text, self.at):
            raise self._error("a key that is not text", certain=False)
        return node

    def flow_node(self, indent: int, depth: int) -> Node:
        before = self.at
        self._take(_GAP)
        self._refuse_rarities(depth)
        if self._take(_ANCHOR):
            return self.flow_node(indent, depth + 1)
        if self._at_end():
            raise self._error("the end, with a bracket still open")
        if self._char() in "?:":
            raise self._error("a key that is not text", certain=False)
        return _empty(before) if self._char() in ",]}" else self._inline(indent, depth, in_flow=True)

    def _map(self, depth: int) -> Node:
        start, column = self.at, self._column()
        pairs: List[Tuple[Node, Node]] = []
        while not pairs or self._continues(column):
            self._refuse_rarities(depth)
            if not self._sees_key():
                raise self._error("no key where one is due", certain=self._char() not in "[{*&:")
            self._take(_ANCHOR)
            key = self._inline(column, depth, in_flow=False)
            self._take(_COLON)
            pairs.append((key, self.block_node(column, depth + 1, after_key=True)))
        return Node("map", "block", pairs, start, pairs[-1][1].end)

    def _list(self, depth: int) -> Node:
        start, column = self.at, self._column()
        items: List[Node] = []
        while (not items or self._continues(column)) and self._take(_DASH):
            if re.match(r" *\t", self.text[self.at : self.at + 80]):
                raise self._error("a tab after a dash")
            items.append(self.block_node(column, depth + 1, after_key=False))
        return Node("list", "block", items, start, items[-1].end)

    def _continues(self, column: int) -> bool:
        self._skip()
        if self._at_end():
            return False
        if not self._starts_line() or self._column() > column:
            raise self._error("text that does not line up with the lines above it", certain=self._starts_line())
        return self._column() == column

    def _inline(self, indent: int, depth: int, in_flow: bool) -> Node:
        start = self.at
        if self._char() in "[{":
            return self._flow_collection(indent, depth)
        if self._char() in "\"'":
            return self._quoted()
        if self._take(_ALIAS):
            return Node("alias", "alias", "", start, self.at)
        if not _PLAIN_START.match(self.text, start):
            certain = indent >= 0 and self._char() not in "&*:"
            raise self._error("a value whose first character needs quotes", certain)
        return self._plain(indent, in_flow)

    def _flow_collection(self, indent: int, depth: int) -> Node:
        start, closer = self.at, "]" if self._char() == "[" else "}"
        items: List[Any] = []
        self.at += 1
        while self._next_char() != closer:
            item = self.flow_node(indent, depth + 1)
            if item.style == "empty":
                raise self._error("an empty item", certain=False)
            if closer == "]" and self._next_char() == ":":
                item = Node("map", "flow", [self._flow_pair(item, indent, depth)], item.start, self.at)
            items.append(self._flow_pair(item, indent, depth) if closer == "}" else item)
            if self._next_char() not in (",", closer):
                raise self._error(f"no comma or {closer} where one is due", certain=self._char() != ":")
            self.at += self._char() == ","
        self.at += 1
        return Node("map" if closer == "}" else "list", "flow", items, start, self.at)

    def _flow_pair(self, key: Node, indent: int, depth: int) -> Tuple[Node, Node]:
        if key.kind != "scalar" or self._next_char() != ":" or "\n" in self.text[key.start : self.at]:
            raise self._error("an item in brackets that is not `key: value`", certain=False)
        self.at += 1
        return key, self.flow_node(indent, depth + 1)

    def _quoted(self) -> Node:
        start = self.at
        source = self._take(_QUOTED)
        try:
            if not source or _MARKER.search(source):
                raise ValueError("a quote that is not closed")
            return Node("scalar", source[0], yaml_scalars.quoted(source), start, self.at)
        except ValueError as error:
            raise YamlError(line_of(self.text, start), str(error), certain=True) from None

    def _plain(self, indent: int, in_flow: bool) -> Node:
        start = end = self.at
        while self._take(_PLAIN_LINE[in_flow]):
            end = self.at
            gap = self._take(_SPACE)
            if re.search(rf"\n {{0,{indent}}}\t" if indent >= 0 else "(?!)", gap):
                raise self._error("a tab in its indentation, or in that of a blank line above")
            if self._char() == "#" or self._at_end() or (not in_flow and self._column() <= indent):
                break
        if in_flow and re.search(r":(?:\?|\Z)", self.text[start:end]):
            raise self._error("a colon with no space after it", certain=False)  # libyaml's versions differ
        return Node("scalar", "plain", yaml_scalars.plain(self.text[start:end]), start, end)

    def _block_scalar(self, indent: int) -> Node:
        start, header = self.at, _BLOCK_HEADER.match(self.text, self.at)
        if not header:
            raise self._error("text after | or >")
        self.at = header.end()
        margin = self._margin(header[1], indent)
        line_pattern = re.compile(rf" {{{margin}}}.*\n?| *\n")
        lines, end = [], header.end(1)
        while not self._at_end() and self._sees(line_pattern):
            line = self._take(line_pattern)
            lines.append(line[margin:] or "\n" * line.endswith("\n"))
            end = self.at - line.endswith("\n") if lines[-1] != "\n" or "+" in header[1] else end
        return Node("scalar", header[1][0], yaml_scalars.block(header[1], lines), start, end)

    def _margin(self, header: str, indent: int) -> int:
        stated = header.strip("|>+-")
        if stated:
            return max(indent, 0) + int(stated)
        lead = re.compile(r"[ \n]*").findall(self.text, self.at, self.at + 4096)[0]
        if self.text.startswith("\t", self.at + len(lead)):
            raise self._error("a tab in its indentation")
        return max(indent + 1, 1, *map(len, lead.split("\n")))

    def _sees_key(self) -> bool:
        anchor = _ANCHOR.match(self.text, self.at)
        start = anchor.end() if anchor else self.at
        key = (_PLAIN_LINE[False] if _PLAIN_START.match(self.text, start) else _QUOTED).match(self.text, start)
        return bool(key and "\n" not in key[0] and _COLON.match(self.text, key.end()))

    def _refuse_rarities(self, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise self._error("too deep a nesting", certain=False)
        if self._sees(re.compile(rf"!|\?{_END}|<<[ \t]*:[ \t\n]*[\[{{]|&{_NAME}[ \t\n]+[&*]")):
            raise self._error("a tag, a merge or a key that is not text", certain=False)

    def _skip(self) -> None:
        start = self.at
        self._take(_GAP)
        tab = re.compile(r"^ *\t", re.MULTILINE).search(self.text, start, self.at)
        if tab:
            raise YamlError(line_of(self.text, tab.start()), "a tab in its indentation", certain=True)

    def _next_char(self) -> str:
        self._take(_GAP)
        return self._char()

    def _sees(self, pattern: "re.Pattern[str]") -> bool:
        return bool(pattern.match(self.text, self.at))

    def _take(self, pattern: "re.Pattern[str]") -> str:
        match = pattern.match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def _char(self) -> str:
        return self.text[self.at : self.at + 1]

    def _column(self) -> int:
        return column_of(self.text, self.at)

    def _starts_line(self) -> bool:
        return not self.text[self.at - self._column() : self.at].strip(" \t")

    def _at_marker(self) -> bool:
        return self._sees(_MARKER)

    def _at_end(self) -> bool:
        return self.at >= len(self.text) or self._at_marker()

    def _error(self, what: str, certain: bool = True) -> YamlError:
        return YamlError(line_of(self.text, self.at), what, certain)
