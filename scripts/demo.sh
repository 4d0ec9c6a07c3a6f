#!/usr/bin/env bash
# `./x demo`: shows Saltern at work under a temporary root_dir. It needs no root and changes nothing else.
set -euo pipefail

echo "Building Saltern. The first build takes a while." >&2
cargo build --release --locked --workspace
commands=$(realpath "${CARGO_TARGET_DIR:-target}/release")
PATH=$commands:$PATH exec scripts/story.sh
