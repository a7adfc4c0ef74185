import pytest

from ansible_collections.nodemedic.slurm.plugins.plugin_utils._explain.explanation import explain
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._run import Run
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._settings import load_settings
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._site import Site


@pytest.fixture
def run_on():
    def run_on(path, **settings):
        run = Run("explain", Site(load_settings({"medic_evidence": str(path), **settings})))
        explain(run)
        return run

    return run_on
