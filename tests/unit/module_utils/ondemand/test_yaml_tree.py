"""The reader against libyaml, which is also what Ruby uses."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemedic.slurm.plugins.module_utils._ondemand.yaml_tree import YamlError, parse

EVERY_STYLE = """\
# A comment
---
list:
- plain text # and a comment
- key: &anchor 1
  flow: [1, 'it''s', {inner: "a\\tb\\u00e9"}, *anchor, lone: pair]
- &empty
- - nested
folded: >
  one
  two

   indented
  three
literal: |+2
    kept

single: 'one

  two'
plain: one
  two

  three
double: "one\\
  two
  three"
"quoted key":
"""
PIECES = [*" \n\t:-#'\"[]{},|>&*\\a?%!", "", "  ", "\n\n", ": ", "- ", "\n  ", "&a ", "---\n", "b: "]
MARKS = {yaml.AliasEvent: "alias", yaml.MappingStartEvent: "map", yaml.SequenceStartEvent: "list"}


def by_libyaml(text):
    nodes = []
    try:
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            if isinstance(event, yaml.DocumentEndEvent):
                break
            if isinstance(event, yaml.ScalarEvent) or type(event) in MARKS:
                nodes.append(MARKS.get(type(event)) or ("scalar", event.value))
    except yaml.YAMLError:
        return None
    return nodes or [("scalar", "")]


def by_us(text):
    return [(node.kind, node.value) if node.kind == "scalar" else node.kind for node in parse(text).walk()]


def test_every_style():
    assert by_us(EVERY_STYLE) == by_libyaml(EVERY_STYLE)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.integers(0, len(EVERY_STYLE)), st.integers(0, 3), st.sampled_from(PIECES))
def test_a_damaged_file_is_read_as_libyaml_reads_it_or_is_declined(position, cut, piece):
    text = EVERY_STYLE[:position] + piece + EVERY_STYLE[position + cut :]
    try:
        read, is_sure = by_us(text), True
    except YamlError as error:
        read, is_sure = None, error.certain
    assert not is_sure or read == by_libyaml(text)


@pytest.mark.parametrize(
    ("text", "line", "certain"),
    [
        ("a:\n\tb: sesame\n", 2, True),
        ("a:\n    b: 'x'\n  c: sesame\n", 3, True),
        ("a: 1\nb: 'sesame\n", 2, True),
        ('a: "sesame\\q"\n', 1, True),
        ("a: %s sesame\n", 1, True),
        ("a: sesame: b\n", 1, True),
        ("a: sesame\udce9\n", 1, True),
        ("a: !!str sesame\n", 1, False),
        ("? sesame\n: b\n", 1, False),
        ("a:\n  <<: {b: sesame}\n", 2, False),
        ("a: " + "[" * 5000, 1, False),
    ],
    ids=range(11),
)
def test_an_error_names_its_line_and_quotes_nothing(text, line, certain):
    with pytest.raises(YamlError) as caught:
        parse(text)
    assert (caught.value.line, caught.value.certain) == (line, certain)
    assert "sesame" not in str(caught.value)
