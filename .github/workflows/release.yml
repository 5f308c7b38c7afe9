# Builds and tests the packages for each platform, and keeps them as artifacts of the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux on offer, since a binary needs the glibc that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - name: Need no Visual C++ runtime
        if: runner.os == 'Windows'
        run: echo 'RUSTFLAGS=-C target-feature=+crt-static' >> "$GITHUB_ENV"
      - run: .ci/package dist
        env:
          PYTHON: python
      - run: python packaging/test_packages.py dist
      - uses: actions/upload-artifact@v4
        with:
          name: skill-scaffold-${{ runner.os }}-${{ runner.arch }}
          path: dist
          if-no-files-found: error
