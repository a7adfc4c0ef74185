"""The files in logs/ are from real daemons, without the routine lines."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemedic.slurm.plugins.module_utils._logs.scan import scan_text
from ansible_collections.nodemedic.slurm.plugins.module_utils._sssd.events import NEEDLES
from ansible_collections.nodemedic.slurm.plugins.module_utils._sssd.log import MAX_KEPT, digest

LOGS = Path(__file__).with_name("logs")
COUNTS = {
    "2.10.1-slow-search": {"slow": 1, "search_timeout": 1, "offline": 1},
    "2.10.1-slow-search-journald": {"slow": 1, "search_timeout": 1, "offline": 1},
    "2.8.2-slow-rootdse": {"slow": 1, "search_timeout": 1, "offline": 1},
    "2.8.2-flapping": {"slow": 3, "search_timeout": 3, "offline": 3},
    "2.8.2-backup-also-slow": {"slow": 2, "search_timeout": 2, "offline": 1},
    "2.10.1-failover-backup": {"slow": 1, "search_timeout": 1},
    "2.10.1-near-timeout": {"slow": 5},
    "2.10.1-refused-retries": {"connect_failed": 5, "offline": 1},
    "2.8.2-syn-blackhole": {"connect_timeout": 1, "offline": 1},
    "2.10.1-dns-timeout": {"dns_failed": 1, "offline": 1},
    "2.8.2-slow-bind": {"slow": 1, "bind_timeout": 1, "offline": 1},
    "2.8.2-bad-bind-password": {"bind_failed": 1, "offline": 1},
    "2.8.2-tls-untrusted-starttls": {"tls_failed": 1, "offline": 1},
    "2.10.1-tls-untrusted-ldaps": {"tls_failed": 1, "offline": 1},
    "2.8.2-tls-stall-watchdog-monitor": {"watchdog": 1},
}
TIMEOUT = "[generic_ext_search_handler] (0x0040): sdap_get_generic_ext_recv failed [110]: Connection timed out"
OFFLINE = "[sdap_id_op_connect_done] (0x0020): Failed to connect, going offline (5 [Input/output error])"


def read(text):
    return digest(scan_text(text, NEEDLES))["logs"]


def counts(text):
    (log,) = read(text).values()
    return {kind: number for kind, number in log["counts"].items() if kind != "still_offline"}


@pytest.mark.parametrize("name", COUNTS)
def test_real_logs_are_counted_however_they_were_saved(name):
    text = (LOGS / f"{name}.txt").read_text()
    assert counts(text) == COUNTS[name]
    assert counts("\ufeff" + text.replace("\n", " \r\n\r\n")) == COUNTS[name]
    assert counts("".join(f"c01 | {line}" for line in text.splitlines(keepends=True))) == COUNTS[name]


def test_an_outage_names_the_search_that_began_it():
    (outage,) = read((LOGS / "2.10.1-slow-search.txt").read_text())["default"]["outages"]
    cause = outage["cause"]
    assert (cause["server"], cause["base"], cause["limit"]) == ("192.0.2.10:3890", "dc=example,dc=org", 6)
    assert cause["filter"].startswith("(&(uid=u20)")


@pytest.mark.parametrize(
    "prefix",
    [
        "(Thu Dec  3 06:08:49 2026) [sssd[be[ad.example.org]]] ",
        "(2026-12-03  6:08:49): [be[ad.example.org]] ",
        "(2026-12-03  6:08:49:123456): [be[ad.example.org]] ",
        "2026-12-03T06:08:49+0000 c01 sssd[be[ad.example.org]][811]: ",
    ],
)
def test_every_prefix_gives_the_domain_and_a_time(prefix):
    (outage,) = read(f"{prefix}{TIMEOUT}\n{prefix}{OFFLINE}\n")["ad.example.org"]["outages"]
    assert outage["cause"]["kind"] == "search_timeout"
    assert outage["time"]


@pytest.mark.parametrize(
    ("line", "ended_by"),
    [
        ("[be[d]] [be_run_online_cb] (0x0080): Going online. Running callbacks.", "online"),
        ("[be[d]] [server_setup] (0x3f7c0): Starting with debug level = 0x0070", "start"),
        ("[nss] [server_setup] (0x3f7c0): Starting with debug level = 0x0070", None),
    ],
)
def test_what_ends_an_outage(line, ended_by):
    text = f"(2026-12-03  6:08:49): [be[d]] {OFFLINE}\n(2026-12-03  6:09:49): {line}\n"
    assert read(text)["d"]["outages"][0]["ended_by"] == ended_by


@pytest.mark.parametrize("first", ["", "[be[d]] [krb5_child_timeout] (0x0040): Timeout for child [1805] reached.\n"])
def test_a_kerberos_timeout_counts_once_with_either_of_its_lines(first):
    assert counts(f"{first}[be[d]] [krb5_auth_done] (0x0020): child timed out!") == {"kerberos_timeout": 1}


def test_an_old_failure_is_not_the_cause_of_an_outage():
    text = f"(2026-12-03  6:00:00): [be[d]] {TIMEOUT}\n(2026-12-03  7:00:00): [be[d]] {OFFLINE}\n"
    assert read(text)["d"]["outages"][0]["cause"] is None


def test_the_lists_are_bounded_and_the_counts_are_not():
    log = read(f"[be[d]] {TIMEOUT}\n[be[d]] {OFFLINE}\n" * 70)["d"]
    assert log["counts"] == {"search_timeout": 70, "offline": 70}
    assert len(log["outages"]) == len(log["failures"]["search_timeout"]) == MAX_KEPT


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(["", "   *  "]), st.sampled_from(NEEDLES), st.text("[]():= 01x", max_size=9)))
)
def test_only_a_timeout_outside_a_backtrace_is_counted(noise):
    lines = [f"{lead}(2026-12-03  6:08:49): [be[d]] {needle.decode()}{tail}" for lead, needle, tail in noise]
    lines += [f"   *  (2026-12-03  6:08:49): [be[d]] {TIMEOUT}", f"(2026-12-03  6:08:49): [be[d]] {TIMEOUT}"]
    assert counts("\n".join(lines))["search_timeout"] == 1
