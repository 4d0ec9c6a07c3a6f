# shellcheck shell=sh disable=SC2154
# Salt's packages, though removed, still act when they are purged.
disown_salt() {
  # Their record of having enabled a unit, by which they would disable it, and their masks.
  state=/var/lib/systemd/deb-systemd-helper
  for unit in $daemons salt-proxy@.service; do
    if [ -e "$state-masked/$unit" ]; then deb-systemd-helper unmask "$unit" || true; fi
    rm -f "$state-enabled/$unit.dsh-also" "$state-enabled"/*.wants/"$unit"
  done
  # Older ones delete /etc/salt or its keys.
  for package in common master minion syndic api cloud ssh proxy; do
    script=$(dpkg-query --control-path "salt-$package" postrm 2>/dev/null) || continue
    if grep -qs /etc/salt "$script"; then
      mkdir -p /var/backups
      mv "$script" /var/backups
      echo "Moved salt-$package's purge script to /var/backups: it could delete keys in /etc/salt."
    fi
  done
}

# Where /lib is /usr/lib, dpkg takes our units for Salt's of the other spelling, and deletes them.
restore_units() {
  mkdir -p /lib/systemd/system
  for unit in /usr/share/saltern/systemd/*; do
    [ -e "/lib/systemd/system/${unit##*/}" ] || cp "$unit" /lib/systemd/system
  done
}

# The upgrade may be the minion's own job, so the restart waits for dpkg, or for the apt above it.
restart_minion() {
  is_allowed try-restart salt-minion.service || return 0
  parent=$(sed -n 's/^PPid:[[:space:]]*//p' "/proc/$PPID/status")
  if grep -qsxE 'apt|apt-get|aptitude' "/proc/$parent/comm"; then busy=$parent; else busy=$PPID; fi
  systemd-run --quiet --collect sh -c \
    "tail --pid=$busy -s 0.2 -f /dev/null; systemctl try-restart salt-minion.service" ||
    invoke try-restart salt-minion.service --no-block
}

restore_config
[ "$1" = configure ] || [ "$1" = abort-remove ] || exit 0
restore_units
disown_salt
has_systemd || exit 0
systemctl daemon-reload || true

if [ -e /run/saltern-upgrade ]; then
  for unit in ${daemons% salt-minion.service} 'salt-proxy@*.service'; do
    invoke try-restart "$unit" --no-block
  done
  restart_minion
  rm /run/saltern-upgrade
else
  unit_links | while read -r link; do invoke start "${link##*/}" --no-block; done
fi
