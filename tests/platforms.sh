#!/usr/bin/env bash
# Type-checks the crate for Linux and Windows with the oldest Rust that Cargo.toml allows, and for macOS with a later
# one. Needs Linux and micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)

check() {
  local version=$1 target=$2
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/skill-scaffold-rust/$version-$target
  if [[ ! -x $prefix/bin/cargo ]]; then
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --prefix "$prefix" --channel conda-forge \
      "rust=$version" "rust-std-$target=$version"
  fi
  PATH=$prefix/bin:$PATH CARGO_TARGET_DIR=$prefix/target RUSTFLAGS=-Dwarnings \
    cargo check --locked --all-targets --target "$target"
}

check "$oldest" x86_64-unknown-linux-gnu
check "$oldest" x86_64-pc-windows-msvc
check 1.94 aarch64-apple-darwin
