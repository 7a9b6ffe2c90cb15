# The README's first commands, on each system.
name: Install

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, macos-15-intel, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        id: python
        with:
          python-version: ${{ matrix.python }}
      - name: Install from wheels
        env:
          PIP_ONLY_BINARY: ":all:"
          PYTHON: ${{ steps.python.outputs.python-path }}
        run: pipx install --python "$PYTHON" .
      # A runner has no agent to find, so one is named.
      - run: reflect install claude-code
      - name: Learn a lesson and recall it
        run: |
          reflect learn examples/transcripts
          reflect recall pip --all-projects | grep uv
