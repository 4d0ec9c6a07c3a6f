# shellcheck shell=sh disable=SC2154
# FILE, with our default on stdin. dpkg would replace a file that is as Salt shipped it, which may
# say `user: salt`, and ask about any other. It does neither if it finds our default there.
take_over() {
  if [ -f "$1" ]; then
    [ -e "$1$aside" ] || mv "$1" "$1$aside"
    cat >"$1"
  fi
}

if [ "$1" = upgrade ]; then
  # postinst's own arguments are the same for an upgrade and for an install after a removal.
  if has_systemd; then : >/run/saltern-upgrade; fi
  exit 0
fi
[ "$1" = install ] || exit 0
umask 022
# A call for each conffile follows.
