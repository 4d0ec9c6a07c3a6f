format: 1
name: dnsutil
summary: Looks up names, reads hosts files and counts zone serial numbers.
permissions:
  # `parse_hosts` reads the file that it is given.
  read: [/]
  # For the machine's resolver, where dig is not installed.
  connect: ["*:53"]
  call: [dig.*, grains.setval]
