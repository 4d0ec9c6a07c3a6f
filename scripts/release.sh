#!/usr/bin/env bash
# ./x run scripts/release.sh [CARGO_ARGS...]
# Builds the programs that are shipped and timed, in target/release. OpenSSL's build needs Perl and make.
set -euo pipefail
cd "$(dirname "$0")/.."

# AWS-LC is then seeded by the kernel, and not by timing the CPU for 20 ms in each process that uses TLS.
export AWS_LC_SYS_NO_JITTER_ENTROPY=1
exec cargo build --release --workspace --locked --bins --features static-openssl "$@"
