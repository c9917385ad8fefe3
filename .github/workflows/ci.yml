name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # pip clones the checkout to test installing from a git URL.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          # The lowest versions of the dependencies have wheels for the lowest Python.
          python-version: "3.11"
      - run: bash .ci/run
