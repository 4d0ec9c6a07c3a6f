format: 1
name: hosts
summary: Reads and edits the hosts file.
permissions:
  # The option `hosts.file` may name any file.
  write: [/]
  call: [config.option hosts.file]
