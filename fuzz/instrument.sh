#!/bin/sh
# Runs rustc with the counters that libFuzzer steers by. A build script is not linked with it.
case "$*" in
  *"--crate-name build_script_"* | *--print* | *-vV*) exec "$@" ;;
esac
exec "$@" -Cpasses=sancov-module \
  -Cllvm-args=-sanitizer-coverage-level=3 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
  -Cllvm-args=-sanitizer-coverage-pc-table \
  -Cllvm-args=-sanitizer-coverage-trace-compares
