---
ansible:
  env:
    LAB_SUITE: bookworm
    LAB_FAULTS: pmix_shmem pmix_misspelt pmix_library_missing
