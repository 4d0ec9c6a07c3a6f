/tmp/bound:
  mount.mounted: [{device: /tmp/source}, {fstype: none}, {opts: "bind,ro"}]
/tmp/private:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}, {opts: mode=0700}, {persist: false}]
trigger:
  test.succeed_with_changes
/tmp/watching:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}, {persist: false}, {watch: [trigger]}]
/tmp/image:
  mount.fstab_present: [{fs_file: /data}, {fs_vfstype: swap}, {mount_by: label}, {mount: false}]
