#!/usr/bin/env bash
# `./x dist --check`: runs tests/install/main-job.sh from each way to install, in a disposable root.
set -euo pipefail

usage() {
  echo "usage: ./x dist --check [--out DIR] [tarball] [deb] [cargo] [-- CARGO_INSTALL_OPTION...]" >&2
  exit 2
}

# SCRATCH LOWER SCRIPT HIDDEN...: process 1 of new namespaces. The root's changes stay in memory.
if [[ ${1:-} == --inside ]] && (($$ == 1)); then
  memory=$2/memory root=$2/memory/root
  mount -t tmpfs tmpfs "$memory"
  mkdir "$memory"/{changes,work,root}
  mount -t overlay -o "lowerdir=$3,upperdir=$memory/changes,workdir=$memory/work" overlay "$root"
  for folder in /dev /run /tmp "${@:5}"; do
    [[ ! -d $root$folder ]] || mount -t tmpfs tmpfs "$root$folder"
  done
  cp -a /dev/{null,zero,random,urandom,fd,stdin,stdout,stderr} "$root/dev"
  mount -t proc proc "$root/proc"
  cp -aL "$2/given" "$root/run"
  ip link set lo up
  env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$(command -v chroot)" "$root" \
    bash -ec "cd /run/given; $4"
  exit
fi

out=${CARGO_TARGET_DIR:-target}/dist ways=()
while (($#)); do
  case $1 in
    --out) out=${2:-}; shift 2 || usage ;;
    tarball | deb | cargo) ways+=("$1") && shift ;;
    --) shift && break ;;
    *) usage ;;
  esac
done
((${#ways[@]})) || ways=(tarball deb cargo)
((EUID == 0)) || { echo "error: a disposable root takes root privileges" >&2 && exit 1; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/memory"

# Of this machine's release, whose glibc the program was built for.
bare_root() {
  local release folder
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  folder=$SALTERN_CACHE/bare-$release
  if [[ ! -d $folder ]]; then
    rm -rf "$folder.unfinished"
    debootstrap --variant=minbase "$release" "$folder.unfinished" >&2 || exit
    mv "$folder.unfinished" "$folder"
  fi
  echo "$folder"
}

# PATTERN NAME
give_package() {
  local file
  [[ -f $out/SHA256SUMS ]] || { printf 'error: %s has no release\nhint: run ./x dist\n' "$out" >&2 && exit 1; }
  (cd "$out" && sha256sum --check --quiet SHA256SUMS)
  file=$(grep -o "saltern.*$1.*" "$out/SHA256SUMS")
  ln -s "$(realpath "$out/$file")" "$scratch/given/$2"
}

for way in "${ways[@]}"; do
  echo "== $way"
  rm -rf "$scratch/given" && mkdir "$scratch/given"
  cp tests/install/main-job.sh "$scratch/given"
  case $way in
    tarball)
      give_package '\.tar' saltern.tar
      lower=$(bare_root)
      install='tar -xf saltern.tar -C /opt; ln -s /opt/saltern-*/bin/* /usr/local/bin'
      ;;
    deb)
      give_package '\.deb' saltern.deb
      lower=$(bare_root)
      install='dpkg --install saltern.deb'
      ;;
    cargo)
      cargo install --locked --git "file://$PWD" --root "$scratch/given" "$@" saltern
      # It is linked with this machine's OpenSSL.
      lower=/
      install='rm -rf /etc/salt /srv/{salt,pillar,spm} /var/{cache,lib}/salt; cp bin/* /usr/local/bin'
      ;;
  esac
  unshare --mount --uts --ipc --net --pid --fork --kill-child "$0" --inside "$scratch" "$lower" \
    "$install; ./main-job.sh --python" "$PWD" "${CARGO_HOME:-$HOME/.cargo}" "$SALTERN_CACHE"
done
echo "The main job ran from each of: ${ways[*]}."
