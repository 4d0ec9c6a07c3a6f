# shellcheck shell=sh disable=SC2034,SC2046,SC2154
# Sets $program to a verified copy of the program whose hash the other side names.
# It follows folder.sh, and the caller adds what to do with the program.
say() { echo "saltern: $*"; }
stamp() { stat -c '%i %s %a %u %y %z' "$program" 2>/dev/null; }
has_hash() {
  sum=$(sha256sum <"$1" 2>/dev/null || openssl dgst -sha256 <"$1")
  case $sum in *"$hash"*) ;; *) return 1 ;; esac
}
# No change to a file leaves its ctime as it was, so an unchanged stamp spares the hashing.
is_unchanged() {
  [ -f "$program.stamp" ] && read -r known <"$program.stamp" && now=$(stamp) && [ "$now" = "$known" ]
}
# How fast the first part arrives tells the other side whether to compress the rest.
download() {
  say send
  head -c "$first" >"$draft" || return
  say rest $(command -v gzip)
  read -r form length || return
  case $form in
  gzip) head -c "$length" | gzip -dc ;;
  *) [ "$length" = 0 ] || head -c "$length" ;;
  esac >>"$draft"
}
receive() {
  draft=$folder/draft-$$
  trap 'rm -f "$draft"; exit 1' HUP PIPE TERM
  if download && has_hash "$draft" && chmod 700 "$draft"; then
    for old in "$folder"/salt-unity-*; do
      case $old in "$program" | "$program.stamp") [ -f "$old" ] && continue ;; esac
      rm -rf "$old"
    done
    mv -f "$draft" "$program" && return
  fi
  rm -f "$draft"
  echo "the copy did not arrive whole" >&2
  return 1
}
# An upload whose link has gone silent may hold the lock for hours.
take_turn() {
  flock -n 9 2>/dev/null && return
  before=$(ls -ln "$folder")
  until flock -w "$patience" 9 2>/dev/null; do
    now=$(ls -ln "$folder")
    [ "$now" != "$before" ] || return
    before=$now
  done
}
renew() {
  take_turn && rm -f "$folder"/draft-*
  is_unchanged && return
  if [ -f "$program" ] && [ ! -h "$program" ] && has_hash "$program"; then
    chmod 700 "$program"
  else
    receive || return
  fi
  stamp >"$program.stamp"
  return 0
}

libc=
for loader in /lib/ld-musl-*; do [ -e "$loader" ] && libc=musl; done
say platform $(uname -sm) $libc
read -r hash first patience || exit
mask=$(umask)
umask 077
make=yes
find_folder "$@" || exit
program=$folder/salt-unity-$hash
is_unchanged || { say checking && renew 9>>"$folder/lock"; } || exit
umask "$mask"
say ready "$program"
