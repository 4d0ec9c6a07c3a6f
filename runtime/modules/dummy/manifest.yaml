format: 1
name: dummy
summary: A device that exists only in memory, for trying proxy minions and resources.
permissions:
  call:
    - pkg.install
    - pkg.list_pkgs
    - pkg.remove
    - service.restart
    - service.start
    - service.status
    - service.stop
