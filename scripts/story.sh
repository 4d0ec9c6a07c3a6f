#!/usr/bin/env bash
# The demo's story, told with whichever Saltern commands are on PATH.
set -euo pipefail

demo=$(mktemp -d)
daemons=()
stop() {
  ((${#daemons[@]} == 0)) || kill "${daemons[@]}"
  wait
  rm -rf "$demo"
}
trap stop EXIT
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

# Two ports that nothing listens on, so that the demo runs beside a real master.
free_ports() {
  local port found=()
  for ((port = 24506; ${#found[@]} < 2; port++)); do
    grep -qs ":$(printf %04X "$port") " /proc/net/tcp{,6} || found+=("$port")
  done
  echo "${found[@]}"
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
root=$(grep -om1 'sha256:[0-9a-f]*' signed.txt)
run spm repo add own "file://$demo/repository" --root "$root"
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

say "A master and two minions, on loopback"
read -r ret_port publish_port < <(free_ports)
mkdir -p lab/{master,minion1,minion2}
export SALT_CONFIG_DIR=$demo/lab/master
cat >lab/master/master <<CONFIG
root_dir: $demo/lab/master
interface: 127.0.0.1
ret_port: $ret_port
publish_port: $publish_port
state_output: mixed
CONFIG
salt-master &
daemons+=($!)
for id in minion1 minion2; do
  printf 'root_dir: %s\nid: %s\nmaster: 127.0.0.1\nmaster_port: %s\n' \
    "$demo/lab/$id" "$id" "$ret_port" >"lab/$id/minion"
  salt-minion -c "lab/$id" -l quiet &
  daemons+=($!)
done
for ((tries = 0; tries < 600; tries++)); do
  [[ $(salt-key -l unaccepted 2>/dev/null) != *minion1*minion2* ]] || break
  sleep 0.1
done
run salt-key -L
run salt-key -A -y
run salt '*' test.ping
run salt minion1 grains.item os osrelease kernel
run salt -L minion1,minion2 test.version
run salt 'minion*' grains.get osrelease

say "Packages installed on the running master reach its minions, with their modules"
run spm repo add own "file://$demo/repository" --root "$root"
run spm install -y greeting
run salt '*' saltutil.sync_modules
run salt '*' mycheck.hello who=fleet
run salt '*' state.apply greeting
run cat lab/minion1/greeting.txt lab/minion2/greeting.txt
run salt-run manage.status

say "Done. The temporary folder is removed."
