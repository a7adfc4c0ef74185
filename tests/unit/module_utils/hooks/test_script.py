import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemedic.slurm.plugins.module_utils._hooks import script
from ansible_collections.nodemedic.slurm.plugins.module_utils._hooks.syntax import interpreter_path, syntax_error

bodies = st.lists(st.sampled_from([b"echo hi", b"", b"# caf\xe9", b"  x='a\rb'"])).map(
    lambda lines: b"".join(line + b"\n" for line in [*lines, b"exit 0"])
)


@given(bodies, st.booleans(), st.booleans())
def test_only_line_ends_and_the_mark_go(body, bom, crlf):
    clean = b"#!/bin/sh\n" + body
    saved = script.BOM * bom + (clean.replace(b"\n", b"\r\n") if crlf else clean)
    assert script.has_windows_encoding(saved) == (bom or crlf)
    assert script.with_unix_line_ends(saved) == clean


def test_a_here_documents_crlf_is_no_fault():
    assert not script.has_windows_encoding(b"#!/bin/sh\ncat <<E\nGET /\r\nE\n")


@given(bodies)
def test_a_shebang_is_added_once(body):
    assert script.with_shebang(script.with_shebang(body)) == b"#!/bin/bash\n" + body
    assert script.with_shebang(b"\n  #!/bin/sh\n" + body) == b"#!/bin/sh\n" + body


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"# nothing\n",
        b"import os\nx=1\n",
        b"use strict;\nexit 0;\n",
        b"# c\n#!/usr/bin/ruby\nexit 0\n",
        b"\0exit 0",
    ],
)
def test_no_shebang_is_guessed(content):
    assert script.with_shebang(content) is None


@settings(max_examples=25)
@given(st.text("a '\"$`;\\#\n"))
def test_a_value_stays_text_and_is_set_once(value):
    edited = script.with_variable(b'#!/bin/sh\nprintf %s "$V"\n', "V", value)
    assert subprocess.run(["sh"], input=edited, capture_output=True, check=True).stdout.decode() == value
    assert script.with_variable(edited, "V", value) == edited


@pytest.mark.parametrize(
    ("line", "is_set"),
    [
        ("WLM=slurm", True),
        ('export WLM="slurm" # x', True),
        ("#WLM=slurm", False),
        ("  WLM=slurm", False),
        ("WLM=slurmy", False),
    ],
)
def test_what_counts_as_set(line, is_set):
    assert script.sets_variable(f"#!/bin/sh\n{line}\n".encode(), "WLM", "slurm") == is_set


@pytest.mark.parametrize(("before", "after"), [(0o644, 0o755), (0o640, 0o750), (0o600, 0o700), (0, 0o500)])
def test_execute_bits_follow_read_bits(before, after):
    assert script.with_execute_bits(before) == after


def test_stray_names():
    assert all(map(script.is_stray, ["a.bak", "a~", "a.sh.rpmnew", "a.dpkg-old", "a.20260102", "a.bak.1", "#a#"]))
    assert not any(map(script.is_stray, ["10-backup", "50-cleanup-tmp", "a.sh", "gold"]))


def test_syntax_is_checked_without_running_or_quoting(tmp_path):
    broken = f"#!/bin/bash\ntouch {tmp_path}/ran\necho hunter2 )\n".encode()
    assert syntax_error(broken) == "bash cannot parse line 3"
    assert not (tmp_path / "ran").exists()
    assert syntax_error(b"#!/bin/bash\nshopt -s extglob\nrm -f /x/!(keep)\n") is None


@pytest.mark.parametrize(
    ("body", "is_broken"),
    [
        ("rm -f /x/!(keep)", True),
        ("exit 0\nnotes (for people)", False),
        ("'''exec' /usr/bin/python3 $0\n' '''\nprint(1)", False),
        ("if true; then\nexit 0", True),
        ("exec 2>&1\nfi", True),
    ],
)
def test_only_what_the_shell_would_read_counts(body, is_broken):
    assert bool(syntax_error(f"#!/bin/bash\n{body}\n".encode())) == is_broken


def test_env_has_no_path_to_search():
    assert interpreter_path(b"#!/usr/bin/env sh\n")
    assert not interpreter_path(b"#!/usr/bin/env sh -e\n")
    assert not interpreter_path(b"#!sh\n")
