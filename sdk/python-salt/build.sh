#!/usr/bin/env bash
# build.sh FILE.wasm
# Builds the component that runs Salt's Python modules, unless FILE.wasm was built from this source.
# It needs python3 with venv, and installs its tools in $SALTERN_CACHE.
set -euo pipefail

if (($# != 1)); then
  echo "usage: $0 FILE.wasm" >&2
  exit 2
fi
output=$(realpath -m "$1")
cd "$(dirname "$0")/../.."

readonly compiler=componentize-py==0.25.1
# Pure Python, at the versions that Salt 3008.2 is compared with.
readonly libraries=(
  Jinja2==3.1.6 MarkupSafe==3.0.4 PyYAML==6.0.5 looseversion==1.3.0 packaging==24.0 six==1.17.0
  requests==2.34.2 certifi==2026.10.19.post1 idna==3.22 urllib3==2.8.1
)
readonly tools=${SALTERN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/saltern}/python-salt

mkdir -p "$(dirname "$tools")" "$(dirname "$output")"
exec 9>"$tools.lock"
flock 9

inputs=$(find wit sdk/python sdk/python-salt -type f ! -name '*.pyc' -print0 |
  LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
[[ ! -f $output || ! -f $output.inputs || $(<"$output.inputs") != "$inputs" ]] || exit 0

if [[ ! -f $tools/installed || $(<"$tools/installed") != "$compiler ${libraries[*]}" ]]; then
  echo "installing $compiler ${libraries[*]} in $tools" >&2
  rm -rf "$tools"
  python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet --disable-pip-version-check "$compiler"
  "$tools/bin/pip" install --quiet --disable-pip-version-check --no-compile --no-deps \
    --target "$tools/libraries" "${libraries[@]}"
  # Each library falls back to Python where its native code is missing.
  find "$tools/libraries" -name '*.so' -delete
  echo "$compiler ${libraries[*]}" >"$tools/installed"
fi

# The build may write to its Python path, so that is a copy. The empty environment stands in for the
# user's installed packages.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage"/{source,wit/deps,environment/lib/site-packages}
cp -R sdk/python-salt/src/. sdk/python/saltern "$tools/libraries/." "$stage/source"
cp sdk/python-salt/wit/python.wit "$stage/wit"
cp -R wit "$stage/wit/deps/module"
VIRTUAL_ENV=$stage/environment "$tools/bin/componentize-py" --quiet --wit-path "$stage/wit" \
  --world python-salt componentize python_salt_app --python-path "$stage/source" \
  --output "$output.unfinished"
mv "$output.unfinished" "$output"
echo "$inputs" >"$output.inputs"
