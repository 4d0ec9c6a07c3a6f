#!/usr/bin/env bash
# `./x fuzz TARGET SECONDS [FLAG...]`: runs one target under libFuzzer, which takes the flags.
set -euo pipefail

if (($# < 2)) || [[ ! -f fuzz/seeds/$1 ]]; then
  echo "usage: ./x fuzz TARGET SECONDS [FLAG...]; the targets: $(cd fuzz/seeds && echo *)" >&2
  exit 2
fi
readonly name=$1 seconds=$2 work=target/fuzz/$1
shift 2

# Only our own crates are instrumented, so the dependencies of a plain build serve as they are.
RUSTC_WORKSPACE_WRAPPER=$PWD/fuzz/instrument.sh \
  cargo build --quiet --workspace --bin saltern-fuzz --features saltern-fuzz/libfuzzer

# A line of the seeds' file is one input, with printf's escapes.
mkdir -p "$work/corpus"
count=0
while IFS= read -r seed; do
  count=$((count + 1))
  printf '%b' "$seed" >"$work/corpus/seed-$count"
done <"fuzz/seeds/$name"

# The stack that a job has, in KiB.
ulimit -s 262144
SALTERN_FUZZ_TARGET=$name exec target/debug/saltern-fuzz "$work/corpus" -artifact_prefix="$work/" \
  -max_total_time="$seconds" -max_len=1024 -timeout=60 -print_final_stats=1 "$@"
