# Sourced by cases: makes small packages, and a repository of them in /srv/debs.

# deb NAME VERSION [FIELD...]
deb() {
  local tree=/tmp/deb/$1-${2#*:}
  mkdir -p "$tree"/{DEBIAN,etc} /srv/debs
  echo "$2" >"$tree/etc/$1.conf"
  echo "/etc/$1.conf" >"$tree/DEBIAN/conffiles"
  printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: nobody' \
    'Description: a test' "${@:3}" >"$tree/DEBIAN/control"
  dpkg-deb -Znone --build "$tree" "/srv/debs/$1_${2#*:}.deb" >/dev/null
}

index() (
  cd /srv/debs
  for file in *.deb; do
    dpkg-deb --field "$file"
    printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$file" "$(stat -c %s "$file")" "$(sha256sum <"$file" | cut -c-64)"
  done >Packages
  printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" "$(sha256sum <Packages | cut -c-64)" "$(stat -c %s Packages)" >Release
)

# Leaves apt no source, and dpkg no package but itself: both are then quick, and alike on any machine.
forget_packages() {
  rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/* /var/lib/apt/extended_states
  dpkg-query --status dpkg | grep -v 'Depends:' >/tmp/status
  mv /tmp/status /var/lib/dpkg/status
  rm -f /var/lib/dpkg/triggers/[Fa-z]* /etc/apt/apt.conf.d/*
  echo 'APT::Update::Pre-Invoke {"echo >>/tmp/refreshes";};' >/etc/apt/apt.conf.d/count
}

publish() {
  index
  echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list
}
