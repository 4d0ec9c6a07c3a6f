#!/usr/bin/env bash
# `./x bench [NAME...]`: builds a release and times it beside stock Salt.
set -euo pipefail

case " $* " in
  *" --help "* | *" -h "* | *" --only stock "*) ;;
  *" --bin"[\ =]* | *" --markdown"* | *" --chart"*) ;;
  *) scripts/release.sh --example load --example dispatch ;;
esac
PYTHONPATH=tests exec python3 -m bench "$@"
