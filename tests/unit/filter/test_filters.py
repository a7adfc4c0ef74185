import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.nodemedic.slurm.plugins.filter.filters import FilterModule

FILTERS = FilterModule().filters()


def test_hostlists():
    assert FILTERS["hostlist"](FILTERS["hostnames"]("c[01-03],x")) == "c[01-03],x"


def test_a_log():
    assert FILTERS["parse_hook_log"]("error: [job 3] prolog failed status=0:7")["failures"][0]["signal"] == 7


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("parse_nodes", ["bash: scontrol: command not found"], "holds no node"),
        ("parse_nodes", [["a list"]], "expected text"),
        ("findings", [{"hooks": {}, "errors": {}}], "must map each host's name"),
        ("query", [{}, "a["], "JMESPath"),
    ],
)
def test_bad_input_is_named(name, arguments, cause):
    with pytest.raises(AnsibleFilterError, match=cause):
        FILTERS[name](*arguments)
