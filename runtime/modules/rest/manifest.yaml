format: 1
name: rest
summary: Reads and changes a device through its JSON API.
permissions:
  connect: [$device]
  call: [rest.get, rest.exists, rest.post, rest.put, rest.patch, rest.delete]
