/tmp/sized:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}, {opts: "size=2M,noexec,mode=1777"}, {persist: false}]
/tmp/with space:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}, {mkmnt: true}]
/tmp/bound:
  mount.mounted: [{device: /tmp/new}, {fstype: none}, {opts: "bind,ro"}]
/tmp/working:
  mount.mounted: [{device: /dev/missing}, {fstype: ext4}]
entry:
  mount.fstab_absent: [{name: /dev/sdz2}, {fs_file: /data}]
