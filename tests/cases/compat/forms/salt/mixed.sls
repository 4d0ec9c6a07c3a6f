volume:
  lvm.vg_present: []
tools:
  pkg.installed:
    name: git
