from types import SimpleNamespace

import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._errors import MedicError
from ansible_collections.nodemedic.slurm.plugins.module_utils._pmix.repair import set_variables


@pytest.mark.parametrize(("variables", "cause"), [({}, "empty"), ({"A": True}, "quotes"), ({"A": 1.10}, "quotes")])
def test_refuses_no_variables_and_values_that_yaml_has_changed(tmp_path, variables, cause):
    with pytest.raises(MedicError, match=cause):
        set_variables(SimpleNamespace(params={"variables": variables, "path": str(tmp_path / "mpi.conf")}))
