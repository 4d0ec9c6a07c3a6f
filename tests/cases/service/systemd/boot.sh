# Sourced: boots a systemd that has no units of its own, as process 1 of a further namespace, and
# makes `salt-call` and `systemctl` run there. Its control group is removed when the case ends.

rm -rf /lib/systemd/system/* /etc/systemd/system/* /lib/systemd/system-generators/* /etc/init.d/*
for target in default sysinit basic multi-user; do
  printf '[Unit]\nDescription=%s\n' $target >/lib/systemd/system/$target.target
done

mkdir /run/cgroups
mount -t cgroup2 none /run/cgroups
group=$(mktemp -d "/run/cgroups$(sed -n 's/^0:://p' /proc/self/cgroup)/saltern-test.XXXXXX")
(
  echo $BASHPID >"$group/cgroup.procs"
  exec unshare --cgroup --mount --pid --fork --kill-child --mount-proc sh -ec '
    mount --bind -o ro /proc/sys /proc/sys
    mount -t cgroup2 none /sys/fs/cgroup
    container=test exec /lib/systemd/systemd --system --log-target=null --show-status=no'
) >/dev/null 2>&1 &
namespace=$!
disown

halt() {
  kill -KILL $namespace
  while grep -q 'populated 1' "$group/cgroup.events"; do sleep 0.05; done
  find "$group" -depth -type d -delete
}
trap halt EXIT

until [[ -S /run/systemd/private ]]; do kill -0 $namespace || return; sleep 0.05; done
inside() { nsenter --target "$(pgrep --parent $namespace)" --pid --mount --wd=/case "$@"; }
salt-call() { inside salt-call "$@" 2>/dev/null; }
systemctl() { inside systemctl "$@"; }
systemctl is-system-running --wait
