# shellcheck shell=sh
# Keys, jobs, packages and logs are never deleted.
case $1 in
  abort-install) restore_config ;;
  abort-upgrade) rm -f /run/saltern-upgrade ;;
  remove) if has_systemd; then systemctl daemon-reload || true; fi ;;
  # A link that still leads somewhere enables a unit of Salt's.
  purge) unit_links | while read -r link; do [ -e "$link" ] || rm -f "$link"; done ;;
esac
