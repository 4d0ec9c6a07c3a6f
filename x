#!/usr/bin/env bash
# The entry script: finds a Rust that can build WebAssembly, then runs one task with it.
set -euo pipefail

readonly rust_version=1.96.0 wasm_target=wasm32-unknown-unknown
root=$(cd "$(dirname "$0")" && pwd)
export SALTERN_CACHE=${SALTERN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/saltern}

has_wasm_target() {
  local libraries
  libraries=$(rustc --print target-libdir --target "$wasm_target" 2>/dev/null) && [[ -d $libraries ]]
}

find_rust() {
  has_wasm_target && return
  local prefix=$SALTERN_CACHE/rust-$rust_version
  if [[ ! -x $prefix/bin/cargo ]] && command -v micromamba >/dev/null; then
    echo "x: installing Rust $rust_version in $prefix" >&2
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
      "rust=$rust_version" "rust-std-$wasm_target=$rust_version" >&2
  fi
  if [[ -x $prefix/bin/cargo ]]; then
    export PATH=$prefix/bin:$PATH
  elif command -v rustup >/dev/null; then
    rustup target add "$wasm_target" >&2
  else
    echo "x: no Rust with the $wasm_target target; install rustup or micromamba" >&2
    exit 1
  fi
}

usage() {
  cat >&2 <<'USAGE'
usage: ./x demo          build, then show Saltern at work in a temporary folder
       ./x test          lint and test everything
       ./x bench [NAME]  time Saltern beside stock Salt
       ./x dist          build a release as a tarball and a .deb; --check tries them
       ./x faults [NAME] kill, cut off and soak real processes at full length
       ./x fuzz NAME S   feed one parser made-up input for S seconds
       ./x cargo ARGS    run cargo with a Rust that can build WebAssembly
       ./x run COMMAND   run any command with that Rust on PATH
USAGE
  exit 2
}

(($#)) || usage
task=$1
shift
case $task in
  cargo) find_rust && exec cargo "$@" ;;
  run) find_rust && exec "$@" ;;
  demo | test | bench | dist | faults | fuzz) find_rust && cd "$root" && exec "scripts/$task.sh" "$@" ;;
  *) usage ;;
esac
