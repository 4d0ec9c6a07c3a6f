# shellcheck shell=sh
# The steps of an install. The caller sets $mark, and adds a line that calls one.
set -eu
umask 022
: "${mark:?}"
unit=/etc/systemd/system/salt-minion.service

has_systemd() { [ -d /run/systemd/system ]; }
is_ours() { [ "$(head -n 1 "$1" 2>/dev/null)" = "$mark" ]; }

# PATH. Sets $aside to where it went, or to nothing.
keep_aside() {
  aside=
  [ -e "$1" ] || [ -h "$1" ] || return 0
  number=1
  while [ -e "$1.old-$number" ] || [ -h "$1.old-$number" ]; do number=$((number + 1)); done
  aside=$1.old-$number
  mv "$1" "$aside"
}

# PROGRAM FOLDER
install_commands() {
  mkdir -p "$2"
  if ! cmp -s "$1" "$2/salt-unity"; then
    [ -w "$2" ] || {
      printf '%s may not write there\nhint: that takes root or sudo\n' "$(id -un)" >&2
      exit 1
    }
    draft=$(mktemp "$2/.salt-unity.XXXXXX")
    trap 'rm -f "$draft"' EXIT
    cat "$1" >"$draft"
    chmod 755 "$draft"
    [ "$(readlink "$2/salt-call")" = salt-unity ] || keep_aside "$2/salt-unity"
    mv -f "$draft" "$2/salt-unity"
  fi
  for name in salt-call salt-minion spm; do
    [ "$(readlink "$2/$name")" != salt-unity ] || continue
    keep_aside "$2/$name"
    ln -s salt-unity "$2/$name"
  done
}

# PKI_DIR
show_key() {
  if [ -e "$1/minion.pem" ]; then
    echo found
    cat "$1/minion.pub" 2>/dev/null || :
  fi
}

# PIDFILE. Sets $pid, and succeeds if that is a minion and not a later process with its number.
is_running() {
  pid=$(cat "$1" 2>/dev/null) && grep -qs salt-minion "/proc/$pid/cmdline"
}

# CONFIG PKI_DIR PIDFILE delete|keep
make_room() {
  if has_systemd && systemctl cat salt-minion >/dev/null 2>&1; then systemctl stop salt-minion; fi
  if is_running "$3"; then kill "$pid" || :; fi
  while is_running "$3"; do sleep 0.2; done
  for file in "$1" "${1%/*}/grains"; do is_ours "$file" || keep_aside "$file"; done
  for name in minion.pem minion.pub minion_master.pub; do
    if [ "$4" = delete ]; then rm -f "$2/$name"; else keep_aside "$2/$name"; fi
  done
  mkdir -p "$2"
  chmod 700 "$2"
}

# BIN_DIR CONFIG PKI_DIR USER
start_minion() {
  for path in "$2" "${2%/*}/grains" "$3"; do
    [ "$4" = root ] || [ ! -e "$path" ] || chown -R "$4" "$path"
  done
  if ! has_systemd; then
    "$1/salt-minion" --config-dir "${2%/*}" --daemon </dev/null
    return
  fi
  is_ours "$unit" || keep_aside "$unit"
  cat >"$unit" <<END
$mark
[Unit]
Description=Saltern's minion
Wants=network-online.target
After=network-online.target

[Service]
Type=notify
ExecStart=$1/salt-minion
KillMode=process
Restart=on-failure
RestartSec=10

[Install]
WantedBy=multi-user.target
END
  systemctl daemon-reload
  systemctl enable --quiet salt-minion
  systemctl start salt-minion
}

# LOG_FILE
show_log() { tail -n 5 "$1" 2>/dev/null || :; }

# CONFIG PKI_DIR PIDFILE
remove_minion() {
  rm -f "$1" "$2/minion.pem" "$2/minion.pub" "$2/minion_master.pub"
  if is_ours "${1%/*}/grains"; then rm -f "${1%/*}/grains"; fi
  if has_systemd; then
    systemctl disable --quiet salt-minion
    systemctl stop --no-block salt-minion
  elif is_running "$3"; then
    kill "$pid"
  fi
}
