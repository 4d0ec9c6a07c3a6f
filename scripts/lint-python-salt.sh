#!/usr/bin/env bash
# Checks the types of the component that runs Salt's Python modules.
set -euo pipefail

linters=$(scripts/provide.sh linters)
readonly stage=target/python-salt-lint

rm -rf "$stage"
mkdir -p "$stage/wit/deps"
cp sdk/python-salt/wit/python.wit "$stage/wit"
cp -R wit "$stage/wit/deps/module"
"$linters/componentize-py" --quiet --wit-path "$stage/wit" --world python-salt bindings "$stage/bindings"

MYPYPATH=sdk/python:$stage/bindings "$linters/mypy" --config-file sdk/python-salt/mypy.ini \
  --cache-dir target/mypy-python-salt sdk/python-salt/src
