# shellcheck shell=sh
# The start of each maintainer script.
set -e

daemons='salt-master.service salt-api.service salt-syndic.service salt-minion.service'
# Where a config file waits while dpkg takes it over from Salt's package.
aside=.before-saltern

has_systemd() { [ -d /run/systemd/system ]; }

# The links that enable the daemons, proxies included.
unit_links() {
  for link in /etc/systemd/system/*.wants/salt-*.service; do
    case " $daemons " in
      *" ${link##*/} "*) echo "$link" ;;
      *) case $link in */salt-proxy@*) echo "$link" ;; esac ;;
    esac
  done
}

# ACTION UNIT
is_allowed() {
  [ ! -x /usr/sbin/policy-rc.d ] || /usr/sbin/policy-rc.d "$2" "$1" || [ $? != 101 ]
}

# ACTION UNIT [OPTION]. As deb-systemd-invoke, which passes on no option.
invoke() {
  if is_allowed "$1" "$2"; then systemctl "$@" || true; fi
}

restore_config() {
  for kept in /etc/salt/*"$aside" /etc/logrotate.d/*"$aside"; do
    if [ -e "$kept" ] || [ -h "$kept" ]; then mv -f "$kept" "${kept%"$aside"}"; fi
  done
}
