import dataclasses

import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._errors import MedicError
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.edits import given_edits
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.selection import check_selection
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._flow.start import (
    check_host_variables,
    check_mode_settings,
)
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.run import Mode
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodemedic.slurm.plugins.plugin_utils._model.variables import (
    SPECS,
    load_settings,
    setting_names,
)


def test_defaults():
    settings = load_settings({})
    assert (settings.since, settings.max_nodes, settings.nodes, settings.repair) == (86400, 25, None, None)


def test_survey_answers():
    answers = {
        "max_nodes": "3",
        "repair": "hook_crlf,\r\nhook_missing",
        "nodes": " c[1-2] x",
        "only_approved": "no",
        "since": "7D",
        "scope": "",
    }
    settings = load_settings({f"medic_{name}": value for name, value in answers.items()})
    assert (settings.max_nodes, settings.repair, settings.nodes) == (
        3,
        ["hook_crlf", "hook_missing"],
        {"c1", "c2", "x"},
    )
    assert (settings.only_approved, settings.since, settings.scope) == (False, 7 * 86400, "all")


def test_an_empty_list_allows_nothing():
    settings = load_settings({"medic_repair": [], "medic_nodes": []})
    assert (settings.repair, settings.nodes) == ([], set())


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("medic_exlude", "c01", "did you mean medic_exclude"),
        ("medic_exclude_nodes", "c01", "did you mean medic_exclude"),
        ("medic_colour", "red", "medic_colour is not a setting"),
        ("medic_repairs", ["hook_crlf"], "did you mean medic_repair"),
        ("medic_repairs", [], "did you mean medic_repair"),
        ("medic_exclude", {"c01": None}, "medic_exclude must be a hostlist"),
        ("medic_exclude", [{"c01": "broken"}], "medic_exclude must be a hostlist"),
        ("medic_nodes", True, "medic_nodes must be a hostlist"),
        ("medic_repair", {"hook_crlf": True}, "must be a list"),
        ("medic_site_reasons", {"reason": "x", "explanation": "y"}, "must be a list"),
        ("medic_transient_messages", [{"mount": "busy"}], "quote an item"),
        ("medic_retry", "gres_mismatch", "medic_retry"),
        ("medic_since", "24", "a number and a unit"),
        ("medic_max_nodes", "many", "medic_max_nodes"),
        ("medic_max_nodes", -1, "negative"),
        ("medic_scope", "some", "one of: all, drained"),
        ("medic_repair", "hook_clrf", "names no cause: hook_clrf"),
        ("medic_select", "[?", "JMESPath"),
        ("medic_only_approved", True, "needs medic_proposed"),
        ("medic_hook_env", [{"name": "A"}], "message"),
    ],
)
def test_a_bad_setting_is_named(name, value, cause):
    with pytest.raises(MedicError, match=cause):
        check_selection(load_settings({name: value}))


def test_a_comma_stays_inside_an_argument():
    assert load_settings({"medic_canary_args": "--exclude=a,b -v"}).canary_args == ["--exclude=a,b", "-v"]


def test_the_fields_are_the_argument_specs():
    fields = {f"medic_{field.name}" for field in dataclasses.fields(Settings)} - {"medic_given"}
    assert fields == set(setting_names())


def test_roles_that_share_a_setting_agree_on_it():
    seen = {}
    for options in SPECS.values():
        for name, spec in options.items():
            shape = [spec.get(key) for key in ("type", "default", "choices")]
            assert seen.setdefault(name, shape) == shape, name


@pytest.mark.parametrize("blank", ["", "  ", "\r\n", None])
def test_an_empty_answer_is_no_answer(blank):
    assert load_settings(dict.fromkeys(setting_names(), blank)) == load_settings({})


def test_what_a_run_publishes_and_a_fix_role_takes_is_accepted():
    published = {"medic_summary": {}, "medic_findings": [], "medic_node_name": "c01", "medic_repairs": [{"path": "/x"}]}
    assert load_settings(published) == load_settings({})


def test_a_cause_without_a_repair_is_noted():
    assert check_selection(load_settings({"medic_repair": "hook_crlf"})) == []
    (note,) = check_selection(load_settings({"medic_repair": "hook_crlf hook_slow"}))
    assert note.endswith("only reported: hook_slow.")


def test_a_proof_script_is_taken_as_an_editor_saved_it():
    def load(content):
        return load_settings({"medic_proof_script": "proof.sh"}, lambda name: (name, content)).proof_script

    assert load(b"\xef\xbb\xbf\r\n#!/bin/sh\r\nexit 0\r\n") == "#!/bin/sh\nexit 0\n"
    with pytest.raises(MedicError, match="must begin with"):
        load(b"exit 0\n")
    with pytest.raises(MedicError, match="not a readable text file"):
        load(b"\x7fELF\xff")


@pytest.mark.parametrize(
    ("mode", "variables", "cause"),
    [
        (Mode.RESUME, {"medic_nodes": []}, "medic_nodes is required"),
        (Mode.ROLLBACK, {"medic_run_id": "x", "medic_select": "[]"}, "cannot obey medic_select"),
        (Mode.ROLLBACK, {"medic_run_id": "x", "medic_repair": []}, "cannot obey medic_repair"),
        (Mode.ROLLBACK, {"medic_run_id": "x", "medic_scope": "drained"}, "-e medic_scope="),
        (Mode.STATE, {"medic_lift": "c[1-2]", "medic_exclude": "c2"}, "medic_lift names c2"),
        (Mode.STATE, {"medic_pause": "x", "medic_unpause": True}, "not both"),
    ],
)
def test_a_playbook_refuses_what_it_cannot_obey(mode, variables, cause):
    with pytest.raises(MedicError, match=cause):
        check_mode_settings(mode, load_settings(variables))


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"medic_exclude": "c03"}, "medic_exclude differs on c03"),
        ({"medic_exclude_nodes": "c03"}, "is not a setting"),
        ({"medic_repairs": ["hook_crlf"]}, "did you mean medic_repair"),
        ({"medic_node_name": "c04"}, "says that c03 is c04"),
    ],
)
def test_one_hosts_variable_is_not_passed_over(own, cause):
    shared = {"medic_exclude": "c09", "medic_scope": None}
    check_host_variables({"medic_exclude": "c09", "medic_scope": "", "medic_node_name": "c03"}, shared, "c03", "c03")
    with pytest.raises(MedicError, match=cause):
        check_host_variables(own, shared, "c03", "c03")


@pytest.mark.parametrize(
    ("variables", "is_edited"),
    [
        ({}, True),
        ({"medic_nodes": "c[01-02]"}, True),
        ({"medic_nodes": "c02"}, False),
        ({"medic_exclude": "c01"}, False),
        ({"medic_exclude": "n7", "medic_node_name": "n7"}, False),
    ],
)
def test_a_fix_role_alone_obeys_the_settings(variables, is_edited):
    own = {"medic_repairs": [{"path": "/x"}], "medic_allow_managed": "/x", "medic_state_dir": "/s", **variables}
    edits = given_edits("fix_hooks", own, {"inventory_hostname": "c01.lab"})
    whole = {"path": "/x", "allow_managed": ["/x"], "state_dir": "/s", "run_id": "manual", "slurm_bin_dir": None}
    assert edits == [whole] * is_edited


@pytest.mark.parametrize("name", ["medic_repair", "medic_select", "medic_max_nodes"])
def test_a_fix_role_alone_refuses_what_it_cannot_obey(name):
    own = {"medic_repairs": [{"path": "/x"}], name: "1"}
    with pytest.raises(MedicError, match=name):
        given_edits("fix_hooks", own, {"inventory_hostname": "a", "ansible_play_hosts_all": ["a", "b"]})
