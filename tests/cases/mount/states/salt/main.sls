/tmp/memory/:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}, {mkmnt: true}, {opts: "size=1m,nosuid"}]
/tmp/bound:
  mount.mounted:
    - device: /tmp/source
    - fstype: none
    - mkmnt: true
    - opts: [bind]
    - bind_mount_copy_active_opts: false
/tmp/changed:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}, {opts: [noexec]}, {persist: false}]
/tmp/other:
  mount.mounted: [{device: new}, {device_name_regex: [tmp]}, {fstype: tmpfs}, {persist: false}]
/tmp/later:
  mount.mounted: [{device: /dev/sdz1}, {fstype: ext4}, {mount: false}, {mkmnt: true}, {pass_num: 2}]
/tmp/missing:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}]
/tmp/old:
  mount.unmounted: [{persist: true}]
entry:
  mount.fstab_present: [{name: tmpfs}, {fs_file: /tmp/entry}, {fs_vfstype: tmpfs}]
