trigger:
  test.succeed_with_changes
/tmp/watching:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}, {opts: defaults}, {watch: [trigger]}]
