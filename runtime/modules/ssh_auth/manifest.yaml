format: 1
name: ssh_auth
summary: Manages the keys that users may log in with.
permissions:
  # The files may be in any home, or wherever `config` says.
  write: [/]
  run: ["restorecon -- /* /*"]
  call: [cp.cache_file]
