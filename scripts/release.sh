#!/usr/bin/env bash
# ./x run scripts/release.sh [CARGO_ARGS...]
# Builds the programs that are shipped and timed, in target/release. OpenSSL's build needs Perl and make.
set -euo pipefail
cd "$(dirname "$0")/.."

exec cargo build --release --workspace --locked --bins --features static-openssl "$@"
