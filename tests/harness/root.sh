#!/usr/bin/env bash
# root.sh EXCHANGE private|shared LAYER [FOLDER...]
#
# Process 1 of a disposable root; root.py starts it in new namespaces. The root is an overlay on /
# that keeps its changes in memory, starting from those in the archive LAYER, unless that is empty.
# Each FOLDER is made visible even if it is on another file system. EXCHANGE, the only folder whose
# changes last, appears as /run/harness, and its file `script` is run.
set -euo pipefail

exchange=$1 network=$2 layer=$3
shift 3
(($$ == 1)) || { echo "root.sh must be process 1 of its own namespaces" >&2; exit 2; }

memory=$exchange/memory
root=$memory/root
mkdir "$memory"
mount -t tmpfs tmpfs "$memory"
mkdir "$memory"/{0,0.work,root}
[[ -z $layer ]] || tar -xf "$layer" -C "$memory/0" --xattrs --xattrs-include='*' --numeric-owner

overlays=0
overlay() {
  local changes=$memory/$((overlays++))
  mkdir -p "$changes" "$changes.work" "$root$1"
  mount -t overlay overlay -o "lowerdir=$1,upperdir=$changes,workdir=$changes.work,index=off" "$root$1"
}

overlay /
mount -t tmpfs -o mode=1777 tmpfs "$root/tmp"
mount -t tmpfs -o mode=755 tmpfs "$root/run"
for folder; do
  [[ -e $root$folder && -n $(ls -A "$root$folder") ]] || overlay "$folder"
done
mkdir -m 1777 "$root/run/lock"
mkdir "$root/run/harness"
mount --bind "$exchange" "$root/run/harness"

# No disks, and no kernel settings but those of a private network.
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} "$root/dev"
mkdir -m 1777 "$root"/dev/{pts,shm}
mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
ln -s pts/ptmx "$root/dev/ptmx"
mount -t sysfs -o ro sysfs "$root/sys" 2>/dev/null || mount --bind -o ro /sys "$root/sys"
mount -t proc proc "$root/proc"
withheld=-sys_module,-sys_time,-sys_boot,-sys_rawio
if [[ $network == private ]]; then
  ip link set lo up
  mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
else
  withheld+=,-net_admin
  cp --remove-destination /etc/resolv.conf "$root/etc/resolv.conf"
fi
mount --rbind "$root/proc/sys" "$root/proc/sys"
mount -o remount,bind,ro "$root/proc/sys"

# The root's changes stay readable as /proc/1/fd/9, which is how a layer is saved.
exec 9<"$memory/0"
cd "$root"
pivot_root . .
umount --lazy .
cd /

# A fixed name that resolves in both families, so that nothing waits for DNS.
hostname minion
echo minion >/etc/hostname
own_hosts=$'127.0.0.1 localhost\n::1 localhost\n127.0.1.1 minion\n::1 minion'
[[ $network == private ]] || own_hosts+=$'\n'$(</run/harness/hosts)
echo "$own_hosts" >/etc/hosts
# Installing a package never starts its service, whatever this machine's policy is.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d

# Not `exec`: this shell stays to reap orphans, and its end kills whatever is left.
umask 022
setpriv --bounding-set "$withheld" bash /run/harness/script 9<&-
exit
