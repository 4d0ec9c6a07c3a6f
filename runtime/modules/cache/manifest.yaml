format: 1
name: cache
summary: Shows and clears what the master keeps of its minions.
permissions:
  call: [master.grains, master.pillar, master.mine, master.clear_cache]
