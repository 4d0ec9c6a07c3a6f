#!/usr/bin/env bash
# `./x dist`: writes a tarball, a .deb and their checksums. docs/install.md has the options.
set -euo pipefail
umask 022

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

usage() {
  echo "usage: ./x dist [--bin DIR [--debug]] [--out DIR] | --check [OPTION...]" >&2
  exit 2
}

[[ ${1:-} != --check ]] || exec scripts/dist-check.sh "${@:2}"
readonly target=${CARGO_TARGET_DIR:-target}
programs='' out=$target/dist is_debug=''
while (($#)); do
  case $1 in
    --bin) programs=${2:-}; shift 2 || usage ;;
    --out) out=${2:-}; shift 2 || usage ;;
    --debug) is_debug=yes && shift ;;
    *) usage ;;
  esac
done
[[ -n $out && (-n $programs || -z $is_debug) ]] || usage

check_libraries() {
  local allowed='lib(c|m|dl|pthread|rt|util|gcc_s)\.so\.[0-9]+|ld-linux.*' needed others
  needed=$(LC_ALL=C readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]$/\1/p')
  others=$(grep -vxE "$allowed" <<<"$needed" | xargs) || true
  [[ -z $others ]] || fail "$1 needs $others, and a release may need only glibc and libgcc_s" \
    "build it with scripts/release.sh, or pass --debug"
}

# PREFIX: all that the tarball and the package share.
lay_out() {
  local share=$1/share source name
  install -D "$programs/salt-unity" "$1/bin/salt-unity"
  [[ -n $is_debug ]] || strip --remove-section=.comment "$1/bin/salt-unity"
  for source in runtime/cli/src/bin/*.rs; do
    name=$(basename "$source" .rs)
    # It only carries the component through `cargo install`.
    [[ $name != salt-python-wasm ]] || continue
    ln -s salt-unity "$1/bin/$name"
    "$1/bin/$name" --generate man "$share/man/man1"
    "$1/bin/$name" --generate bash "$share/bash-completion/completions"
    "$1/bin/$name" --generate zsh "$share/zsh/site-functions"
    "$1/bin/$name" --generate fish "$share/fish/vendor_completions.d"
  done
  install -Dm644 -t "$share/man/man1" packaging/salt-unity.1
  [[ ! -f $programs/salt_python.wasm ]] || install -Dm644 -t "$share/saltern" "$programs/salt_python.wasm"
  install -Dm644 -t "$share/doc/saltern" README.md CHANGELOG.md
  cp -R --no-preserve=mode docs "$share/doc/saltern"
  scripts/notices.py >"$share/doc/saltern/THIRD-PARTY"
}

make_tarball() {
  local name=saltern-$version-linux-$machine compress=(--gzip) ending=.gz
  local tree=$stage/$name
  cp -al "$stage/shared" "$tree"
  install -m644 LICENSE "$tree/share/doc/saltern"
  install -Dm644 -t "$tree/share/doc/saltern/examples" packaging/config/* packaging/logrotate
  install -Dm644 -t "$tree/lib/systemd/system" packaging/systemd/*
  sed -i 's|=/usr/bin/|=/usr/local/bin/|' "$tree"/lib/systemd/system/*
  [[ -z $is_debug ]] || compress=() ending=
  tar --create "${compress[@]}" --file "$stage/out/$name.tar$ending" --directory "$stage" \
    --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" "$name"
}

# TREE
write_maintainer_scripts() {
  local script file
  for script in preinst postinst prerm postrm; do
    { echo '#!/bin/sh' && grep -hv '^# shellcheck' packaging/debian/{common,"$script"}.sh; } >"$1/DEBIAN/$script"
    chmod 755 "$1/DEBIAN/$script"
  done
  while read -r file; do
    printf "take_over %s <<'END'\n%s\nEND\n" "$file" "$(<"$1$file")"
  done <"$1/DEBIAN/conffiles" >>"$1/DEBIAN/preinst"
}

make_deb() {
  local tree=$stage/debian/saltern method=xz depends
  local share=$tree/usr/share
  mkdir -p "$tree"/{DEBIAN,etc/salt/{master,minion}.d}
  cp -al "$stage/shared" "$tree/usr"
  mv "$share"/zsh/{site-functions,vendor-completions}
  install -m644 -t "$tree/etc/salt" packaging/config/*
  # Salt's name for it, since logrotate refuses two files that name one log.
  install -Dm644 packaging/logrotate "$tree/etc/logrotate.d/salt-common"
  install -Dm644 -t "$tree/lib/systemd/system" packaging/systemd/*
  install -Dm644 -t "$share/saltern/systemd" packaging/systemd/*
  install -m644 packaging/debian/copyright "$share/doc/saltern"
  install -Dm644 packaging/debian/lintian-overrides "$share/lintian/overrides/saltern"
  mv "$share"/doc/saltern/{CHANGELOG.md,changelog}
  gzip -9nf "$share"/man/man1/* "$share"/doc/saltern/{changelog,THIRD-PARTY}

  (cd "$tree" && find etc -type f -printf '/%p\n' | sort >DEBIAN/conffiles)
  (cd "$tree" && find lib usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  write_maintainer_scripts "$tree"
  # dpkg-shlibdeps insists on the control file of a source package.
  depends=$(cd "$stage" && : >debian/control && dpkg-shlibdeps -O "$tree/usr/bin/salt-unity")
  local control
  control=$(<packaging/debian/control)
  control=${control/@VERSION@/"${version/-/\~}"}
  control=${control/@ARCHITECTURE@/"$(dpkg --print-architecture)"}
  control=${control/@MAINTAINER@/"${DEBFULLNAME:-The Saltern project} <${DEBEMAIL:-saltern@example.invalid}>"}
  control=${control/@SIZE@/"$(du -sk --apparent-size "$tree" | cut -f1)"}
  echo "${control/@DEPENDS@/"${depends#*=}"}" >"$tree/DEBIAN/control"
  [[ -z $is_debug ]] || method=none
  dpkg-deb --root-owner-group "-Z$method" --build "$tree" "$stage/out" >/dev/null
}

hash readelf strip dpkg-deb dpkg-shlibdeps 2>/dev/null ||
  fail "the tools that make a package are missing" "install binutils and dpkg-dev"
if [[ -z $programs ]]; then
  scripts/release.sh
  programs=$target/release
fi
[[ -x $programs/salt-unity ]] || fail "$programs has no salt-unity" "--bin takes a folder of built programs"
if [[ -z $is_debug ]]; then
  check_libraries "$programs/salt-unity"
  [[ -f $programs/salt_python.wasm ]] ||
    fail "$programs has no salt_python.wasm" "its build needs python3 with venv, and pip's registry"
fi
version=$("$programs/salt-unity" call --version | sed 's/.*(Saltern \(.*\))$/\1/')
machine=$(uname -m)
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH LC_ALL=C.UTF-8

mkdir -p "$out"
out=$(realpath "$out")
stage=$(mktemp -d "$out/.stage.XXXXXX")
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/out"
lay_out "$stage/shared"
make_tarball
make_deb
(cd "$stage/out" && sha256sum saltern* >SHA256SUMS)
mv "$stage"/out/* "$out"
cut -d' ' -f3 "$out/SHA256SUMS" | while read -r file; do echo "$out/$file"; done
