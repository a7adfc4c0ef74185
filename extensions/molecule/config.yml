---
# Shared by all scenarios. Each adds LAB_SUITE and LAB_FAULTS, and gets a cluster with one node for each fault.
prerun: false
ansible:
  cfg:
    defaults:
      forks: 16
      display_skipped_hosts: false
    ssh_connection:
      pipelining: true
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.cache/collections
    PYTHONPATH: ${MOLECULE_PROJECT_DIRECTORY}/tests
  playbooks:
    create: ../shared/create.yml
    prepare: ../shared/prepare.yml
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
    destroy: ../shared/destroy.yml
scenario:
  create_sequence: [create, prepare]
  converge_sequence: [create, prepare, converge]
  destroy_sequence: [destroy]
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
