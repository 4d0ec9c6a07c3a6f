format: 1
name: manage
summary: Tells which minions are up.
permissions:
  call:
    - master.presence
    - master.resources
    - master.delete_keys
    - master.publish test.ping ...
    - master.publish test.version *
