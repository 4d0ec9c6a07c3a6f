#!/usr/bin/env bash
# main-job.sh [--python]
# What a new user does first, with the commands on PATH and Salt's usual folders. It changes the
# machine, so it is for a disposable root, and needs only what the barest Debian has.
set -euo pipefail

patiently() {
  local deadline=$((SECONDS + 120))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { tail /var/log/salt/* && echo "gave up on: $*" && exit 1; } >&2
    sleep 0.1
  done
}

# Shows what a command said only if it fails.
quietly() {
  local said
  said=$("$@" 2>&1) || { printf '%s\nfailed: %s\n' "$said" "$*" >&2 && exit 1; }
}

# TEXT COMMAND...
expect() {
  local said
  said=$("${@:2}") || true
  [[ $said == "$1" ]] || { printf '%s\nis not: %s\n' "$said" "$1" >&2 && exit 1; }
  echo "$said"
}

cd "$(mktemp -d)"
mkdir -p /etc/salt/{master,minion}.d /srv/{salt/_modules,pillar}
echo 'interface: 127.0.0.1' >/etc/salt/master.d/job.conf
printf '%s\n' 'master: 127.0.0.1' 'id: web1' 'acceptance_wait_time: 1' 'enable_fqdns_grains: false' \
  >/etc/salt/minion.d/job.conf
echo 'base: {web1: [people]}' >/srv/pillar/top.sls
echo 'users: {ada: {}}' >/srv/pillar/people.sls

salt-master -d
salt-minion -d 2>/dev/null
patiently salt-key -ya web1
patiently salt web1 test.ping
expect 'web1: True' salt --out=txt web1 test.ping

mkdir -p motd/motd
printf '%s\n' 'name: motd' 'version: 1' 'release: 1' 'summary: Greets' 'description: Greets' \
  'dependencies: users-formula' >motd/FORMULA
echo '/etc/greeting: {file.managed: [contents: "Hello from {{ grains.id }}"]}' >motd/motd/init.sls
quietly spm build motd --out repo
quietly spm create_repo repo
pin=$(sha256sum <repo/metadata/1.root.json)
quietly spm repo add own "file://$PWD/repo" --root "sha256:${pin%% *}"
quietly spm install -y motd
quietly salt web1 state.apply motd,users
expect 'Hello from web1' cat /etc/greeting
expect ada id -nu ada

quietly salt-extend module mycheck
expect lib.rs ls mycheck/src

if [[ ${1:-} == --python ]]; then
  printf 'def answer():\n    return 6 * 7\n' >/srv/salt/_modules/deep.py
  quietly salt web1 saltutil.sync_modules
  expect 'web1: 42' salt --out=txt web1 deep.answer
fi
