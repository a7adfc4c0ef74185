import pytest

from ansible_collections.nodemedic.slurm.plugins.module_utils._sssd.inspection import can_fail_over


@pytest.mark.parametrize(
    ("options", "can"),
    [
        ({"ldap_uri": "ldap://a"}, False),
        ({"ad_server": "a", "krb5_server": "b"}, False),
        ({"ldap_uri": "ldap://a, ldap://b"}, True),
        ({"ldap_uri": "ldap://a", "ldap_backup_uri": "ldap://b"}, True),
        ({"ipa_server": "_srv_"}, True),
        ({}, True),
    ],
)
def test_whether_a_domain_has_another_server(options, can):
    assert can_fail_over(options) is can
