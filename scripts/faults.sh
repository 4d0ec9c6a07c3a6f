#!/usr/bin/env bash
# `./x faults [NAME...]`: builds a release and puts it through the trials at full length.
set -euo pipefail

case " $* " in
  *" --help "* | *" -h "* | *" --bin "* | *" --bin="*) ;;
  *) scripts/release.sh ;;
esac
PYTHONPATH=tests exec python3 -m faults "$@"
