import functools
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemedic.slurm.plugins.module_utils._errors import MedicError
from ansible_collections.nodemedic.slurm.plugins.module_utils._files.backups import Backup, Backups
from ansible_collections.nodemedic.slurm.plugins.module_utils._files.diff import safe_diff
from ansible_collections.nodemedic.slurm.plugins.module_utils._files.service import Service
from ansible_collections.nodemedic.slurm.plugins.module_utils._files.snapshot import Snapshot
from ansible_collections.nodemedic.slurm.plugins.module_utils._sssd import config, edit, inspection
from ansible_collections.nodemedic.slurm.plugins.module_utils._sssd.values import checked_options

KEY = "ldap_search_timeout"
MAIN = "[sssd]\ndomains = d\n\n[domain/d]\nid_provider = ldap\n\n[nss]\n"
SNIPPET = f"[domain/d]\n{KEY} = 7\n"


@pytest.fixture
def etc(tmp_path, monkeypatch):
    """Writes files into an /etc/sssd of SSSD 2.10, which runs and has no sssctl."""
    (tmp_path / "conf.d").mkdir()
    monkeypatch.setattr(config, "read_files", functools.partial(config.read_files, str(tmp_path / "sssd.conf")))
    monkeypatch.setattr(config, "version", lambda: (2, 10, 1))
    monkeypatch.setattr(edit, "SYSTEM_PATH", str(tmp_path))
    monkeypatch.setattr(Service, "is_active", lambda _self: True)

    def write(name, text, mode=0o640):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(mode)
        return str(tmp_path / name)

    write("sssd.conf", MAIN)
    return write


def test_a_new_option_goes_into_its_section_and_the_mode_stays(etc):
    path = etc("sssd.conf", MAIN)
    planned = edit.plan_edit("d", {}, 15)
    assert planned.new.content.decode() == MAIN.replace("ldap\n", f"ldap\n{KEY} = 15\n")
    assert (planned.path, planned.new.mode, planned.service.action) == (path, 0o640, "restart")


def test_the_file_that_wins_is_edited(etc):
    for name in ("10.conf", ".99.conf", "99.conf.bak"):
        etc(f"conf.d/{name}", SNIPPET)
    etc("conf.d/90.conf", SNIPPET.replace("/d", "/misspelt"))
    winner = etc("conf.d/20.conf", SNIPPET)
    assert edit.plan_edit("d", {}, 15).path == winner


def test_an_older_sssd_skips_a_snippet_for_its_mode(etc, monkeypatch):
    etc("conf.d/10.conf", SNIPPET)
    monkeypatch.setattr(config, "version", lambda: (2, 8, 2))
    assert [Path(file.path).name for file in config.read_files()] == ["sssd.conf"]
    with pytest.raises(MedicError, match="root:root with mode 0600"):
        edit.plan_edit("d", {}, 15)


@pytest.mark.parametrize("current", ["15", "30", "0", "-5", "0x10"])
def test_a_timeout_is_never_lowered(etc, current):
    etc("conf.d/10.conf", SNIPPET.replace("7", current))
    assert edit.plan_edit("d", {}, 15) is None


def test_a_stopped_sssd_is_not_started(etc, monkeypatch):
    etc("conf.d/10.conf", SNIPPET)
    monkeypatch.setattr(Service, "is_active", lambda _self: False)
    assert edit.plan_edit("d", {}, 15).service is None


@pytest.mark.parametrize(
    ("text", "mode", "message"),
    [
        ("[domain/d]\n", 0o644, "closed to other users"),
        ("[domain/d]\nhalf of hunter2\n", 0o640, r"line 2 of \S+ is neither a section, an option nor a comment$"),
        ("[domain/d]\nldap_opt_timeout = 30 # slow\n", 0o640, "ldap_opt_timeout of domain d is not a number"),
        ("[domain/d]\nenabled = False\n", 0o640, "no active domain 'd'"),
    ],
)
def test_a_config_that_sssd_would_not_start_on_is_left_alone(etc, text, mode, message):
    etc("conf.d/10.conf", text, mode)
    with pytest.raises(MedicError, match=message):
        edit.plan_edit("d", {}, 15)


@pytest.mark.parametrize(("options", "timeout"), [({}, 25), ({}, 0), ({KEY: 9}, 15)])
def test_a_search_timeout_out_of_bounds_or_given_twice_is_refused(options, timeout):
    with pytest.raises(MedicError, match="search_timeout"):
        edit.changes_for({}, options, timeout)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *((KEY, value) for value in ("banana", "30s", "30 # c", 0, -5, 1.5, "010", None, True)),
        ("ldap_backup_uri", "ldap2.example.org"),
        ("ldap_backup_uri", "ldap://a ldap://b"),
        ("ldap_schema", "ad\n[domain/other]"),
        ("a = b\nc", "d"),
        ("LDAP_default_authtok", "hunter2"),
    ],
)
def test_a_bad_option_is_refused_without_quoting_its_value(key, value):
    with pytest.raises(MedicError, match="the SSSD option") as caught:
        checked_options({key: value})
    assert "hunter2" not in str(caught.value)


def test_yaml_values_are_spelt_for_sssd():
    given = {"LDAP_Backup_URI": ["ldap://a", "ldaps://b:636/"], "ldap_referrals": False, KEY: 9}
    assert checked_options(given) == {
        "ldap_backup_uri": "ldap://a, ldaps://b:636/",
        "ldap_referrals": "false",
        KEY: "9",
    }


def test_a_password_on_an_unfinished_last_line_stays_out_of_the_diff():
    old = b"[domain/d]\r\nldap_default_authtok = two words"
    assert "words" not in safe_diff("f", old, edit.set_options(old, "domain/d", {KEY: "15"}))


LINES = [b"[domain/d]", b"[ domain/d ]", b"[nss]", b"", b"# caf\xe9", b";ldap_search_timeout=1", b"a = b=c # d"]
LINES += [b"ldap_search_timeout=6", b"  LDAP_Search_Timeout\t= 6 ", b"ldap_search_timeout ="]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.lists(st.sampled_from(LINES), max_size=8),
    st.sampled_from([b"\n", b"\r\n"]),
    st.booleans(),
)
def test_an_edit_changes_one_option_and_one_line(bom, lines, newline, finished):
    old = bom + newline.join([b"[domain/d]", *lines]) + newline * finished
    new = edit.set_options(old, "domain/d", {KEY: "15"})
    expected = config.File("", old).sections
    expected["domain/d"][KEY] = "15"
    assert config.File("", new).sections == expected
    (changed,) = [index for index, line in enumerate(new.splitlines()) if line.endswith(b"15")]
    kept = new.splitlines()[:changed] + new.splitlines()[changed + 1 :]
    assert kept in (old.splitlines(), old.splitlines()[:changed] + old.splitlines()[changed + 1 :])
    assert edit.set_options(new, "domain/d", {KEY: "15"}) == new


def test_a_repair_counts_until_it_is_undone(tmp_path):
    state = str(tmp_path / "state")
    Backups(state, "run").save(Backup("/etc/sssd/sssd.conf", Snapshot(b"old", 0o600), "", None))
    assert inspection.last_repair([config.File("/etc/sssd/sssd.conf", b"new")], state)
    assert inspection.last_repair([config.File("/etc/sssd/sssd.conf", b"old")], state) is None
    assert inspection.last_repair([config.File("/etc/sssd/conf.d/a.conf", b"new")], state) is None
