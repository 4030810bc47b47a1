name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  all-checks:
    runs-on: ubuntu-24.04
    container:
      image: python:3.11-bookworm
      # ThreadSanitizer runs without address randomization, which Docker's default profile forbids.
      options: --security-opt seccomp=unconfined
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  newest-python:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - run: pip install '.[test]'
      - run: pytest
