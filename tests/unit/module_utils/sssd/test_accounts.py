import pwd
import signal
from types import SimpleNamespace

from ansible_collections.nodemedic.slurm.plugins.module_utils._sssd import accounts


def test_a_user_must_resolve_and_have_a_home(monkeypatch, tmp_path):
    known = {"well": SimpleNamespace(pw_dir=tmp_path), "homeless": SimpleNamespace(pw_dir=tmp_path / "gone")}
    monkeypatch.setattr(pwd, "getpwnam", known.__getitem__)
    troubles = {"well": None, "homeless": "has no home there", "removed": "is unknown there"}
    assert accounts.look_up(list(troubles)) == troubles


def test_a_lookup_that_hangs_clears_no_one(monkeypatch):
    monkeypatch.setattr(pwd, "getpwnam", lambda _user: signal.pause())
    monkeypatch.setattr(accounts, "_DEADLINE", 0.05)
    assert "no answer" in accounts.look_up(["u1"])["u1"]
