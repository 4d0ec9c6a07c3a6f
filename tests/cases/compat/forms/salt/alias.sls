first: &user
  lvm.vg_present: [{devices: /dev/sdb}]
second: *user
