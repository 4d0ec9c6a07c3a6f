# shellcheck shell=sh disable=SC2046,SC2154
# Sets $folder to one that only this user can change and where programs may run: the first of
# those under the arguments that will do. With $make empty, it must be there already.
uid=$(id -u)
is_private() {
  set -- $(ls -ldn "$folder")
  case $1:$3 in drwx--[-S]---*:"$uid") ;; *) return 1 ;; esac
  # Whoever can write to the folder above could swap this one.
  set -- $(ls -ldn "$parent/.")
  case $3 in 0 | "$uid" | "${SUDO_UID:-0}") ;; *) return 1 ;; esac
  case $1 in d????-??-* | d????????[tT]*) ;; *) return 1 ;; esac
}
find_folder() {
  for parent; do
    case $parent in "~"/*) parent=$HOME/${parent#??} ;; /*) ;; *) parent=$PWD/$parent ;; esac
    folder=$parent/.saltern-v1-$uid
    [ -d "$folder" ] || { [ "$make" ] && mkdir -p "$folder"; } || continue
    if ! is_private; then
      echo "another user could change $folder" >&2
      continue
    fi
    [ -x "$folder/lock" ] || { : >>"$folder/lock" && chmod 700 "$folder/lock"; }
    [ -x "$folder/lock" ] && return
    echo "programs may not run in $folder" >&2
  done
  return 1
}
