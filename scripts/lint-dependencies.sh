#!/usr/bin/env bash
# Checks the licences, sources and duplicate versions of both workspaces' crates against deny.toml.
set -euo pipefail
cd "$(dirname "$0")/.."

deny=$(scripts/provide.sh cargo-deny)/cargo-deny
# Each workspace needs only a part of what the file allows.
unneeded=(--allow={license-not-encountered,license-exception-not-encountered,unmatched-skip,unnecessary-skip})
for manifest in Cargo.toml runtime/modules/Cargo.toml; do
  "$deny" --locked --manifest-path "$manifest" check --config deny.toml "${unneeded[@]}" licenses bans sources
done
