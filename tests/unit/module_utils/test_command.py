import os
import signal
import time

import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._command import (
    DeadlineError,
    isolated,
    isolated_in_turn,
    run,
)
from ansible_collections.nodemedic.slurm.plugins.module_utils._errors import MedicError


def test_a_command_gets_no_shell_and_none_of_our_environment(monkeypatch):
    monkeypatch.setenv("SLURM_CLUSTERS", "another")
    assert run(["echo", "$HOME;", "~"]).out == "$HOME; ~\n"
    assert "SLURM_CLUSTERS" not in run(["env"]).out


def test_deadlines():
    with pytest.raises(DeadlineError, match="sleep gave no answer"):
        run(["sleep", "600"], timeout=0.05)
    with pytest.raises(DeadlineError):
        isolated(lambda: time.sleep(600), 0.05)


def test_isolated_gives_the_value_or_the_cause():
    assert isolated(lambda: {"big": "x" * 500000}, 60) == {"big": "x" * 500000}
    with pytest.raises(MedicError, match="ZeroDivisionError"):
        isolated(lambda: 1 / 0, 60)


def test_work_that_runs_out_of_time_names_the_file_that_it_reads(tmp_path):
    def read_for_ever():
        with (tmp_path / "huge.log").open("w"):
            signal.pause()

    with pytest.raises(DeadlineError, match=f"no answer in 2 s; {tmp_path}/huge.log may be too large"):
        isolated(read_for_ever, 2)


def test_works_share_a_child_and_one_that_hangs_dies_or_fails_costs_only_itself():
    works = [os.getpid, os.getpid, signal.pause, os.getpid, lambda: os._exit(1), lambda: 1 / 0, lambda: "a\nb"]
    first, second, hung, third, died, failed, text = isolated_in_turn(works, 2)
    assert first == second != third
    assert isinstance(hung, DeadlineError)
    assert (str(died), str(failed), text) == ("the process died", "ZeroDivisionError: division by zero", "a\nb")


def test_each_work_gets_the_whole_deadline():
    assert isolated_in_turn([lambda: time.sleep(0.6)] * 4, 2) == [None] * 4
