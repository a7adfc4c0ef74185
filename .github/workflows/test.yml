---
name: Test
"on":
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2 # for the faulty libpmix, and Python 3.6
      - name: Run every check
        run: sudo env CI=true "PATH=$PATH" bash .ci/run
