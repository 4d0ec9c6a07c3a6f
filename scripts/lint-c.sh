#!/usr/bin/env bash
# Lints the C SDK, its scaffolds and its conformance module, against the libc that builds them.
set -euo pipefail

bin=$(scripts/provide.sh c-linters)
scaffolds=$(mktemp -d)
trap 'rm -r "$scaffolds"' EXIT
for template in extend-templates/c/*/module.c; do
  sed 's/{{name}}/lamp/g' "$template" >"$scaffolds/$(basename "${template%/*}").c"
done
readonly sources=(sdk/c/src/*.c tests/conformance/c/*.c "$scaffolds"/*.c)
zig=$("$bin/python" -c 'import ziglang; print(ziglang.__path__[0])')

"$bin/clang-format" --style=file:sdk/c/.clang-format --dry-run --Werror \
  "${sources[@]}" sdk/c/src/*.h sdk/c/include/salt.h sdk/c/include/salt/*.h
"$bin/clang-tidy" --config-file=sdk/c/.clang-tidy --quiet "${sources[@]}" -- \
  --target=wasm32-wasip1 -std=gnu23 -Wall -Wextra -Isdk/c/include \
  -nostdinc -isystem "$zig/lib/include" \
  -isystem "$zig/lib/libc/include/wasm-wasi-musl" -isystem "$zig/lib/libc/include/generic-musl"
