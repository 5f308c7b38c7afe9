#!/usr/bin/env bash
# Fuzzes one parser with libFuzzer, on stable Rust. An input that takes over two seconds counts as a hang.
#
#     tests/fuzz/run.sh frontmatter|body|needs|owners|transcript [SECONDS]
set -euo pipefail
cd "$(dirname "$0")"
host=$(rustc -vV | sed -n 's/^host: //p')
coverage=(level=3 inline-8bit-counters pc-table trace-compares)
RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
    cargo build --release --target "$host" --example "$1"
mkdir -p "target/inputs/$1"
"target/$host/release/examples/$1" "target/inputs/$1" -dict=words.dict -max_total_time="${2:-600}" -timeout=2 \
    -rss_limit_mb=500 -artifact_prefix=target/
