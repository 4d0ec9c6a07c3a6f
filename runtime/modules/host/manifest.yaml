format: 1
name: host
summary: Keeps names and addresses in the hosts file.
permissions:
  call: [hosts.*]
