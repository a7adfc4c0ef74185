"""Enterprise Linux 8 has Python 3.6."""

import pytest

from lab import checkout, conda
from lab.staging import break_epilog

pytestmark = pytest.mark.skipif(not conda.installer(), reason="Python 3.6 comes from conda-forge, which needs a client")

PYTHON = "/shared/python/bin/python3.6"


def test_the_main_job_with_python_3_6_on_every_host(cluster_of, tmp_path):
    cluster = cluster_of("bookworm")
    python = conda.archive(conda.prefix_of("python", "3.6"), "bin", "lib")
    cluster.sh("ctl", "mkdir /shared/python; tar -xC /shared/python", stdin=python)
    break_epilog(cluster, "c01", script="echo done\r\n")

    run = cluster.play("remediate", {"ansible_python_interpreter": PYTHON}, limit="ctl,c01")

    assert run.causes("c01") == {"hook_not_executable", "hook_crlf", "hook_no_shebang"}
    assert (run.causes("ctl"), run.node("c01")["decision"]) == (set(), "resumed")

    # Every module, with all that it imports, gets as far as checking its arguments.
    modules = [path.stem for path in (checkout.ROOT / "plugins/modules").glob("*.py") if "def main" in path.read_text()]
    tasks = "".join(f"  - nodemedic.slurm.{name}: {{no_such_option: 1}}\n" for name in modules)
    (tmp_path / "all.yml").write_text(f"- hosts: c01\n  gather_facts: false\n  ignore_errors: true\n  tasks:\n{tasks}")
    started = cluster.play(tmp_path / "all.yml", {"ansible_python_interpreter": PYTHON})
    messages = [event["event_data"]["res"]["msg"] for event in started.events if event["event"] == "runner_on_failed"]
    assert [message.split()[0] in ("Unsupported", "missing") for message in messages] == [True] * len(modules), messages
