#!/usr/bin/env bash
# Checks the types of the Python SDK, its scaffolds and its conformance module.
set -euo pipefail

linters=$(scripts/provide.sh linters)
readonly bindings=target/python-bindings

# The resource world has every interface that the SDK imports.
rm -rf "$bindings"
"$linters/componentize-py" --quiet --wit-path wit --world %resource bindings "$bindings"

check() {
  MYPYPATH=sdk/python:$bindings "$linters/mypy" --strict --follow-imports silent \
    --cache-dir target/mypy-sdk "$@"
}
check sdk/python extend-templates/python/*/src/*.py
check tests/conformance/python/src/*.py
