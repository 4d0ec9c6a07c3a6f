#!/bin/sh
# check-logins.sh SSHD CONFIG: fails if the config takes only keys, and no account has one.
set -eu
# Older versions of sshd print no settings without a connection to judge Match lines by.
settings=$("$1" -T -f "$2" -C user=nobody,host=localhost,addr=127.0.0.1)
setting() { printf '%s\n' "$settings" | sed -n "s/^$1 //p"; }

for way in password kbdinteractive; do
  [ "$(setting ${way}authentication)" = no ] || exit 0
done

if [ "$(setting pubkeyauthentication)" = yes ]; then
  [ "$(setting authorizedkeyscommand)" = none ] && [ "$(setting trustedusercakeys)" = none ] || exit 0
  set -f
  while IFS=: read -r name _ uid _ _ home shell; do
    case $shell in */nologin | */false) continue ;; esac
    [ "$uid" != 0 ] || [ "$(setting permitrootlogin)" != no ] || continue
    for file in $(setting authorizedkeysfile); do
      file=$(printf '%s\n' "$file" | NAME=$name ID=$uid FOLDER=$home awk \
        '{ gsub(/%u/, ENVIRON["NAME"]); gsub(/%U/, ENVIRON["ID"]); gsub(/%h/, ENVIRON["FOLDER"]); print }')
      case $file in /*) ;; *) file=$home/$file ;; esac
      [ -f "$file" ] && ssh-keygen -l -f "$file" >/dev/null 2>&1 && exit 0
    done
  done <<END
$(getent passwd)
END
fi

echo 'no one could log in: passwords are off, and no account that may log in has an authorized key' >&2
echo 'hint: add a key first, or set openssh:check_logins to false' >&2
exit 1
