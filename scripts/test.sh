#!/usr/bin/env bash
# `./x test`: lints and tests everything. Every step runs, even after one has failed.
set -euo pipefail

if (($#)); then
  echo "./x test takes no arguments; to run some of the cases, use tests/run NAME" >&2
  exit 2
fi

readonly guests=(--manifest-path runtime/modules/Cargo.toml)
readonly guest_build=("${guests[@]}" --workspace --locked --target-dir target/guests)
failed=()

step() {
  local name=$1 started=$SECONDS
  shift
  echo "== $name"
  "$@" || failed+=("$name")
  echo "== $name: $((SECONDS - started)) s"
}

# What the build and the cases' disposable root need. A developer's machine is never changed.
install_system_tools() {
  hash ip setpriv curl gpg openssl cc 2>/dev/null && pkg-config --exists openssl && return
  apt-get -q update || true
  DEBIAN_FRONTEND=noninteractive apt-get -qy install iproute2 util-linux curl gnupg \
    openssl gcc libc6-dev pkg-config libssl-dev
}

# Scripts are known by their first line or their ending; those among the cases are inputs.
check_shell() {
  local file scripts=()
  while IFS= read -rd '' file; do
    [[ -f $file && $file != *.jinja ]] || continue
    if [[ $file == *.sh ]] || grep -qE '^#!.*\b(ba)?sh\b' <(head -n 1 "$file"); then
      scripts+=("$file")
    fi
  done < <(git ls-files -z --cached --others --exclude-standard -- ':!tests/cases')
  "$linters/shellcheck" "${scripts[@]}"
}

provide_tools() {
  local tool status=0
  for tool in linters cargo-deny js-linters c-linters go stock devices moto pepper terraform; do
    scripts/provide.sh "$tool" >/dev/null || status=$?
  done
  return $status
}

[[ ${CI:-} != true ]] || install_system_tools
# Downloads wait for the network, so they go on beside the build.
provide_tools &
readonly providing=$!

step rustfmt cargo fmt --all --check
step "rustfmt, guests" cargo fmt --all --check "${guests[@]}"
step "rustfmt, conformance" rustfmt --edition 2024 --check tests/conformance/rust/src/lib.rs
step "order of the crates" scripts/layers.py
step clippy cargo clippy --workspace --locked --all-targets -- -D warnings
step "clippy, guests" cargo clippy "${guest_build[@]}" --all-targets --target wasm32-unknown-unknown -- -D warnings
step "Rust tests" cargo test --workspace --locked --quiet --no-fail-fast
step "Rust tests, guests" cargo test "${guest_build[@]}" --quiet --no-fail-fast
# With the tests, whose features these crates were just built with.
step build cargo build --workspace --locked --bins --tests
for guest in tests/modules/*; do
  step "build, $guest" env CARGO_TARGET_DIR="$PWD/target/guests" target/debug/salt-extend build "$guest"
done
step "first interface" env CARGO_TARGET_DIR="$PWD/target/guests" target/debug/salt-extend test tests/modules/frozen

step tools wait "$providing"
linters=$(scripts/provide.sh linters)
step toolchains target/debug/salt-extend doctor --install
step shellcheck check_shell
step "ruff check" "$linters/ruff" check --quiet
step "ruff format" "$linters/ruff" format --quiet --diff
step mypy "$linters/mypy" --strict --cache-dir target/mypy tests/harness tests/bench tests/bin tests/faults tests/formats/record.py scripts
step "mypy, Python SDK" scripts/lint-python.sh
step "mypy, Python component" scripts/lint-python-salt.sh
step "Biome and tsc" scripts/lint-js.sh
step "clang-format and clang-tidy" scripts/lint-c.sh
step "gofmt and go vet" scripts/lint-go.sh
step cargo-deny scripts/lint-dependencies.sh
step "harness tests" env PYTHONPATH=tests python3 -m unittest --quiet harness.selftest
step "module reference" scripts/reference.py --check
step "Python component" scripts/prepare-python.sh
step cases tests/run

if ((${#failed[@]})); then
  printf 'FAILED: %s\n' "${failed[@]}" >&2
  exit 1
fi
echo "No failures, in $SECONDS s."
