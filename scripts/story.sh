#!/usr/bin/env bash
# The demo's story, told with whichever Saltern commands are on PATH.
set -euo pipefail

demo=$(mktemp -d)
trap 'rm -rf "$demo"' EXIT
cd "$demo"
export SALT_CONFIG_DIR=$demo/etc/salt
mkdir -p "$SALT_CONFIG_DIR" srv/pillar greeting/greeting
printf 'root_dir: %s\nid: demo\nstate_output: mixed\n' "$demo" >"$SALT_CONFIG_DIR/minion"
printf 'root_dir: %s\n' "$demo" >"$SALT_CONFIG_DIR/spm"

say() { printf '\n## %s\n' "$*"; }

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

say "Salt's commands, answered by sandboxed modules"
run salt-call --local test.ping

say "A new module in Rust: scaffold, test, build"
run salt-extend module mycheck
run cat mycheck/src/lib.rs
CARGO_TERM_QUIET=true run salt-extend test mycheck
CARGO_TERM_QUIET=true run salt-extend build mycheck

say "A formula that uses it, and a signed repository of both"
cat >greeting/FORMULA <<'FORMULA'
name: greeting
version: 1.0.0
release: 1
summary: Writes a greeting
description: Writes a greeting
dependencies: mycheck
FORMULA
cat >greeting/greeting/init.sls <<'SLS'
greeting:
  file.managed:
    - name: {{ opts['root_dir'] }}/greeting.txt
    - contents: {{ salt['mycheck.hello'](who='Ada') }}
SLS
run spm build mycheck --out repository
run spm build greeting --out repository
run spm create_repo repository | tee signed.txt
run spm repo add own "file://$demo/repository" --root "$(grep -om1 'sha256:[0-9a-f]*' signed.txt)"
run spm install -y greeting
run salt-call --local mycheck.hello who=Ada
run salt-call --local sys.doc mycheck

say "A real run, inside the temporary folder; the second changes nothing"
run salt-call --local state.apply greeting
run cat greeting.txt
run salt-call --local state.apply greeting

say "The nginx formula needs no repository. A dry run shows what it would do to this machine"
run spm install -y nginx-formula
echo "base: {'*': [nginx]}" >srv/pillar/top.sls
cat >srv/pillar/nginx.sls <<'PILLAR'
nginx:
  servers:
    managed:
      demo:
        enabled: true
        config:
          - server:
              - listen: 8080
              - root: /srv/www
PILLAR
run salt-call --local state.apply nginx test=True

say "Done. The temporary folder is removed."
