format: 1
name: mine
summary: Shares small pieces of data between minions, through the master.
permissions:
  call: [master.mine_get, master.publish mine.update ...]
