---
# Only medic_select and the query filter need more than AWX's stock environment.
# From the repository's root: ansible-builder build --file extensions/awx/execution-environment.yml --tag nodemedic-ee
# With no `images` here, ansible-builder picks its own Enterprise Linux 9 base.
version: 3
dependencies:
  python_interpreter:
    package_system: python3.11
    python_path: /usr/bin/python3.11
  # The last release that manages hosts with Python 3.6, as Enterprise Linux 8 has.
  ansible_core:
    package_pip: ansible-core~=2.16.0
  ansible_runner:
    package_pip: ansible-runner
  python:
    - jmespath
  system:
    - openssh-clients
