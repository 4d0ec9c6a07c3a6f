/tmp/sized:
  mount.mounted: [{device: tmpfs}, {fstype: tmpfs}, {opts: size=2M}, {persist: false}]
