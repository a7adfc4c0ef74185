---
ansible:
  env:
    LAB_SUITE: trixie
    LAB_FAULTS: ldap_slow_search ldap_refused
