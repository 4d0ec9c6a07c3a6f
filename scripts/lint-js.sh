#!/usr/bin/env bash
# lint-js.sh [--write]
# Lints the JavaScript SDK, its scaffolds and its conformance module, and checks their types.
set -euo pipefail

bin=$(scripts/provide.sh js-linters)
readonly packages=${bin%/.bin} sources=(sdk/js extend-templates/js tests/conformance/js tests/cases/languages/js)

"$bin/biome" check --error-on-warnings --indent-style=space --line-width=100 "$@" "${sources[@]}"
"$bin/tsc" --project sdk/js
"$bin/tsc" --noEmit --strict --allowJs --checkJs --skipLibCheck --target es2022 --module preserve \
  --baseUrl "$packages" --typeRoots "$packages/@types" --types node sdk/js/build/*.mjs
