format: 1
name: ssh
summary: Reads and edits OpenSSH's authorized keys and known hosts.
permissions:
  # The files may be in any home, or wherever `config` says.
  write: [/]
  run: ["restorecon -- /* /*"]
  query: ["ssh-keyscan -p * -T * -- *", "ssh-keyscan -p * -T * -t * -- *"]
  call: [cp.cache_file, user.list_users]
