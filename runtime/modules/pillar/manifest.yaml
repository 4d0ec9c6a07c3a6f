format: 1
name: pillar
summary: The data that the master gives each minion.
permissions:
  call: [master.compile_pillar, master.pillar_top]
