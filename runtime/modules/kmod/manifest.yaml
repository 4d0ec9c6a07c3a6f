format: 1
name: kmod
summary: Loads and removes kernel modules.
permissions:
  read: [/lib/modules, /usr/lib/modules]
  write: [/etc/modules, /etc/modules-load.d]
  query: [lsmod]
  run: [modprobe * *..., rmmod *]
