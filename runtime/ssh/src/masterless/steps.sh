# shellcheck shell=sh
# The steps of masterless provisioning. They follow those of an install, and use them.

# `keep_aside` sets it.
aside=
# sudo's own PATH leaves it out on some systems.
PATH=$PATH:/usr/local/bin

refuse() {
  printf '%s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

# COMMAND HINT
need() {
  found=$(command -v -- "$1") && [ -x "$found" ] && return
  refuse "it has no $1" "$2"
}

# USER STATES PILLAR TEMP. A tree that is itself a link is not followed, as only the link moves.
resolve() {
  home=$(getent passwd "$1" | cut -d: -f6)
  realpath -m -- "${home:-/}"
  for tree in "$2" "$3"; do
    parent=$(realpath -m -- "${tree%/*}/")
    printf '%s\n' "${parent%/}/${tree##*/}"
  done
  realpath -m -- "$4"
}

# Only what this run made is ever deleted.
clean_up() {
  [ -z "$draft" ] || rm -rf -- "$draft"
  [ -z "$stage" ] || rm -rf -- "$stage"
  [ -z "$made" ] || rmdir -- "$made" 2>/dev/null || :
}

# TEMP. Unpacks stdin in a private folder there, and sets $stage to that.
receive() {
  draft='' stage='' made=''
  trap clean_up EXIT
  trap 'exit 1' HUP INT PIPE TERM
  [ -e "$1" ] || made=$1
  mkdir -p -- "$1"
  # Whoever may rename the private folder could put their own states in its place.
  for owner in $(stat -c %u -- "$1" "$1/."); do
    case $owner in
    0 | "$(id -u)" | "${SUDO_UID:-0}") ;;
    *) refuse "$1 belongs to another user" "name another folder with --temp-config-dir" ;;
    esac
  done
  case $(stat -c %A -- "$1/.") in
  *w[x-]) refuse "any user may change $1" "name another folder with --temp-config-dir" ;;
  esac
  stage=$(mktemp -d -- "$1/saltern.XXXXXX" 2>/dev/null) ||
    refuse "cannot write in $1" "name another folder with --temp-config-dir"
  (cd -- "$stage" && tar -xmpof -)
  # tar takes an archive that stops between two files for a whole one.
  [ -e "$stage/end" ] || refuse "the upload was cut short" "run it again"
}

# NAME PATH. The new one is whole, and on the same file system, before the old one moves.
replace() {
  mkdir -p -- "${2%/*}/"
  draft=$(mktemp -d -- "${2%/*}/.saltern.XXXXXX")
  # A copy takes the security label of its new place, which a move would not.
  cp -R --preserve=mode -- "$stage/$1" "$draft/new"
  keep_aside "$2"
  if ! mv -T -- "$draft/new" "$2"; then
    [ -z "$aside" ] || mv -T -- "$aside" "$2"
    exit 1
  fi
  rmdir -- "$draft"
  draft=
  [ -z "$aside" ] || printf 'Kept the old %s as %s\n' "$2" "$aside" >&2
}

# NAME PATH USER
replace_pillar() {
  replace "$1" "$2"
  [ -z "$aside" ] || [ -h "$aside" ] || chmod go= -- "$aside"
  [ "$3" = root ] || chown -R -- "$3" "$2"
}

# SPM FLAG...
sync_packages() {
  spm=$1
  shift
  "$spm" sync "$stage/spm.lock" --archives "$stage/packages" --offline --yes "$@" </dev/null ||
    refuse "the packages were not installed" "--spm-args passes flags to spm"
}

# BIN_DIR CONFIG PKI_DIR USER PIDFILE
ensure_minion() {
  if is_running "$5"; then return; fi
  [ -d "$3" ] || { mkdir -p -- "$3" && chmod 700 -- "$3"; }
  [ -e "$2" ] || : >"$2"
  start_minion "$@"
}
