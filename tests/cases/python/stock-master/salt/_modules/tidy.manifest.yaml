format: 1
name: tidy
permissions:
  read: [/case/note]
  call: [grains.get]
