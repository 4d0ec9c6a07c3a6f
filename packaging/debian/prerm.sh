# shellcheck shell=sh disable=SC2154
if [ "$1" = remove ] && has_systemd; then
  for unit in 'salt-proxy@*.service' $daemons; do invoke stop "$unit"; done
fi
