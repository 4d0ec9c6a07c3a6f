#!/usr/bin/env bash
# Lints the Go SDK, its scaffolds and its conformance module. They compile only beside the generated
# bindings, so this needs a built salt-extend.
set -euo pipefail

bin=$(scripts/provide.sh go)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

differences=$("$bin/gofmt" -s -d sdk/go extend-templates/go tests/conformance/go) || true
if [[ -n $differences ]]; then
  echo "$differences"
  exit 1
fi

repo=$PWD
cd "$scratch"
"$repo/target/debug/salt-extend" module linted --lang go 2>/dev/null
cp -R "$repo"/extend-templates/go/{module,state,runner,proxy,resource,cloud} linted/
cp -R "$repo"/tests/conformance/go linted/conformance
cd linted

export GOCACHE=$SALTERN_CACHE/go-build GOTOOLCHAIN=local GOWORK=off GOOS=wasip1 GOARCH=wasm
"$bin/go" list ./... saltern/salt/... | grep -vE '/(internal/wit|worlds)/' | xargs "$bin/go" vet -trimpath
