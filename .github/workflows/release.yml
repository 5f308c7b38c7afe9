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
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-26-intel }
          - { target: aarch64-apple-darwin, runner: macos-26 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    name: ${{ matrix.target }}
    env:
      TARGET: ${{ matrix.target }}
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
      - run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          rustup default stable
      - name: Need no Visual C++ runtime
        if: runner.os == 'Windows'
        run: echo 'RUSTFLAGS=-C target-feature=+crt-static' >> "$GITHUB_ENV"
      - run: .ci/package dist "$TARGET"
        env:
          PYTHON: python
      - name: Need no glibc newer than 2.17
        if: endsWith(matrix.target, '-gnu')
        run: ls dist/*-manylinux_2_17_*.whl
      - name: Test the packages
        if: ${{ !endsWith(matrix.target, '-musl') }}
        run: python packaging/test_packages.py dist
      # pip and npm refuse a musl package on a system with glibc.
      - name: Test the packages on Alpine
        if: endsWith(matrix.target, '-musl')
        run: |
          docker run --rm --volume "$PWD:/checkout:ro" --workdir /checkout python:3.13-alpine \
            sh -c 'apk add --no-cache git npm && python packaging/test_packages.py dist'
      - uses: actions/upload-artifact@v6
        with:
          name: skill-scaffold-${{ matrix.target }}
          path: dist
          if-no-files-found: error
