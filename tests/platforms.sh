#!/usr/bin/env bash
# Tests other platforms from Linux on x86-64. Needs Rust and micromamba; as root on Debian it installs the rest.
#
#   tests/platforms.sh                   all three parts
#   tests/platforms.sh windows [FILTER]  the end-to-end tests for Windows, under Wine
#   tests/platforms.sh arm [FILTER]      the same for Arm Linux, under qemu
#   tests/platforms.sh types             type-checks Linux and Windows with the oldest Rust that is supported, and macOS
set -euo pipefail
cd "$(dirname "$0")/.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/skill-scaffold-rust
output=${CARGO_TARGET_DIR:-$PWD/target}

install_packages() {
  if ! dpkg --status "$@" >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
  fi
}

# Builds the end-to-end tests into a folder, and prints their path. The standard library is built too, since
# conda-forge has its source for every version and its binaries for only some.
build_tests() {
  local target=$1 folder=$2 version source
  version=$(rustc --version | cut -d' ' -f2)
  source=$(realpath --canonicalize-missing "$cache/source-$version")
  if [[ ! -d $source/lib/rustlib ]]; then
    micromamba create --yes --quiet --no-deps --prefix "$source" --channel conda-forge "rust-src=$version" >&2 || return
  fi
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source/lib/rustlib/src/rust/library CARGO_TARGET_DIR=$folder \
    cargo test --locked -Zbuild-std --target "$target" --test cli --no-run --message-format json-render-diagnostics |
    sed -n 's|.*"executable":"\([^"]*/deps/cli-[^"]*\)".*|\1|p'
}

windows() (
  local folder=$output/windows tests
  local binaries=$folder/x86_64-pc-windows-gnu/debug
  install_packages wine wine64 gcc-mingw-w64-x86-64-win32
  tests=$(build_tests x86_64-pc-windows-gnu "$folder")

  # Rust takes random numbers from a library that Wine 8 lacks.
  x86_64-w64-mingw32-gcc -shared -x c -o "$binaries/bcryptprimitives.dll" - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
C
  cp "$binaries/bcryptprimitives.dll" "$binaries/deps"

  export HOME=$folder WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  unset CLAUDE_CONFIG_DIR
  # Wine lists a whole folder for each name that it misses there, so this test's 1,200 files take too long.
  wine "$tests" --skip four_hundred_commands "$@"
)

arm() (
  local folder=$output/arm tests binary
  local qemu='/usr/bin/qemu-aarch64-static -L /usr/aarch64-linux-gnu'
  install_packages qemu-user-static gcc-aarch64-linux-gnu libc6-dev-arm64-cross git
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
  # Unoptimised code is too slow under qemu.
  export CARGO_PROFILE_DEV_OPT_LEVEL=1
  tests=$(build_tests aarch64-unknown-linux-gnu "$folder")

  # The tests start each binary by its path, so a script there hands it to qemu. Cargo puts the binary back.
  for binary in "$folder"/aarch64-unknown-linux-gnu/debug/{skill,skill-scaffold}; do
    rm -f "$binary.arm"
    mv "$binary" "$binary.arm"
    printf '#!/bin/sh\nexec %s\n' "$qemu -0 \"\$0\" '$binary.arm' \"\$@\"" >"$binary"
    chmod +x "$binary"
  done
  $qemu "$tests" "$@"
)

check() {
  local version=$1 target=$2
  local prefix=$cache/$version-$target
  if [[ ! -x $prefix/bin/cargo ]]; then
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --prefix "$prefix" --channel conda-forge \
      "rust=$version" "rust-std-$target=$version"
  fi
  PATH=$prefix/bin:$PATH CARGO_TARGET_DIR=$prefix/target RUSTFLAGS=-Dwarnings \
    cargo check --locked --all-targets --target "$target"
}

types() {
  local oldest
  oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  check "$oldest" x86_64-unknown-linux-gnu
  check "$oldest" x86_64-pc-windows-msvc
  check 1.94 aarch64-apple-darwin
  check 1.94 x86_64-apple-darwin
}

case ${1:-all} in
  windows) windows "${@:2}" ;;
  arm) arm "${@:2}" ;;
  types) types ;;
  all)
    types
    windows
    arm
    ;;
  *)
    echo "usage: $0 [windows [FILTER] | arm [FILTER] | types]" >&2
    exit 2
    ;;
esac
