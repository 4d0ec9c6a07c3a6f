#!/usr/bin/env bash
# layer.sh PACKAGES INSTALLABLE online|offline
#
# Runs in a disposable root with the network, and saves the root's changes as layer.tar in the
# exchange folder. PACKAGES get installed; INSTALLABLE ones are left ready to install.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

read -ra packages <<<"$1"
read -ra installable <<<"$2"
repository=/var/lib/harness-repository

# A source that is down matters only if a package is then missing, which fails below.
apt-get -q update || true
((${#installable[@]} == 0)) || apt-get -qy purge "${installable[@]}"
((${#packages[@]} == 0)) || apt-get -qy install --no-install-recommends "${packages[@]}"

if [[ $3 == offline ]]; then
  # Apt's only source becomes a folder, so that `update` and `install` work without a network.
  mkdir -p "$repository/partial"
  cd "$repository"
  apt-get -qy install --download-only -o "Dir::Cache::Archives=$repository" "${installable[@]}"
  shopt -s nullglob
  for archive in *.deb; do
    checksum=$(sha256sum <"$archive")
    dpkg-deb --field "$archive"
    printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$archive" "$(stat -c %s "$archive")" "${checksum%% *}"
  done >Packages
  checksum=$(sha256sum <Packages)
  printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" "${checksum%% *}" "$(stat -c %s Packages)" >Release
  rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
  echo "deb [trusted=yes] file:$repository ./" >/etc/apt/sources.list
  apt-get -q update
fi

apt-get clean
tar -cf /run/harness/layer.tar -C /proc/1/fd/9/ --xattrs --xattrs-include='*' --numeric-owner .
