format: 1
name: beacon
summary: The built-in beacons, which watch files, services, disks and the load.
permissions:
  # Any path may be watched, be a mount point, or be a service's pidfile.
  read: [/]
  call: [service.status]
