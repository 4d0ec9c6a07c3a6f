format: 1
name: alias
summary: Keeps mail aliases.
permissions:
  call: [aliases.*]
