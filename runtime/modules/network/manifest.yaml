format: 1
name: network
summary: Shows interfaces, addresses and routes, and calculates with networks.
permissions:
  # The entries of /sys/class/net are links into /sys/devices.
  read: [/proc/net, /proc/sys/kernel/hostname, /sys/class/net, /sys/devices]
  connect: ["*"]
