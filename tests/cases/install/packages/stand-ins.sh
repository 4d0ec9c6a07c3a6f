#!/bin/bash
# Builds packages that do to a machine what Salt's do, with the worst habits of their older releases.
set -eu

# NAME CONFFILE TEXT [FIELD]
begin() {
  mkdir -p "$1"/{DEBIAN,usr/bin} "$1${2%/*}"
  printf '%s\n' "Package: $1" 'Version: 3008.2' 'Architecture: all' 'Maintainer: none' 'Description: stand-in' \
    "${@:4}" >"$1/DEBIAN/control"
  echo "$2" >"$1/DEBIAN/conffiles"
  echo "$3" >"$1$2"
}

# NAME SCRIPT LINE...
script() {
  printf '%s\n' '#!/bin/sh' "${@:3}" >"$1/DEBIAN/$2"
  chmod 755 "$1/DEBIAN/$2"
}

# ROLE CONFIG UNIT_FOLDER
daemon() {
  local name=salt-$1
  begin "$name" "/etc/salt/$1" "$2" 'Depends: salt-common (= 3008.2)'
  mkdir -p "$name$3"
  printf '[Install]\nWantedBy=multi-user.target\n' >"$name$3/$name.service"
  touch "$name/usr/bin/$name"
  script "$name" postinst "deb-systemd-helper enable $name.service"
  script "$name" postrm 'case $1 in' "remove) deb-systemd-helper mask $name.service ;;" \
    "purge) deb-systemd-helper purge $name.service ;;" esac
}

begin salt-common /etc/logrotate.d/salt-common '/var/log/salt/minion {}'
script salt-common preinst 'id salt || useradd --system salt'
script salt-common postrm '[ "$1" != purge ] || rm -rf /etc/salt'
daemon master 'user: salt' /usr/lib/systemd/system
daemon minion '#master: salt' /lib/systemd/system
for name in salt-{common,master,minion}; do dpkg-deb -Znone --build "$name" >/dev/null; done
