format: 1
name: peek
permissions:
  read: [/case/note]
  pillar: [path]
