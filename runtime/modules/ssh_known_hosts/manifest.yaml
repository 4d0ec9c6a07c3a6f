format: 1
name: ssh_known_hosts
summary: Manages the host keys that ssh trusts.
permissions:
  # The files may be in any home, or wherever `config` says.
  write: [/]
  run: ["restorecon -- /* /*"]
  query: ["ssh-keyscan -p * -T * -- *", "ssh-keyscan -p * -T * -t * -- *"]
