#!/usr/bin/env bash
# ./x run scripts/prepare-python.sh
# Compiles the component that runs Salt's Python modules with the debug program, once for all the
# cases. A case takes that machine code with `precompiled`.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/_modules"
printf 'def ping():\n    return True\n' >"$work/_modules/ready.py"
cat >"$work/minion" <<CONFIG
file_client: local
file_roots: {base: [$work]}
cachedir: $SALTERN_CACHE/python-cases
log_file: $work/log
CONFIG
target/debug/salt-call --config-dir "$work" --out=quiet ready.ping
