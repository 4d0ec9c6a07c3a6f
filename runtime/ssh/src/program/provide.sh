# shellcheck shell=sh disable=SC2034,SC2046,SC2154
# Sets $program to a verified copy of the program whose hash and size the other side names.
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
receive() {
  draft=$folder/draft-$$
  say send
  head -c "$size" >"$draft" && has_hash "$draft" && chmod 700 "$draft" &&
    rm -rf "$folder"/salt-unity-* && mv -f "$draft" "$program" && return
  rm -f "$draft"
  echo "the copy did not arrive whole" >&2
  return 1
}
renew() {
  if flock 9 2>/dev/null; then
    is_unchanged && return
    rm -f "$folder"/draft-*
  fi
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
read -r hash size || exit
mask=$(umask)
umask 077
make=yes
find_folder "$@" || exit
program=$folder/salt-unity-$hash
is_unchanged || { say checking && renew 9>>"$folder/lock"; } || exit
umask "$mask"
say ready "$program"
