format: 1
name: test
summary: Checks that a minion answers, and states with made-up results.
permissions:
  call: [sys.list_modules, master.print, master.progress]
  config: [hash_type]
  pillar: ["*"]
