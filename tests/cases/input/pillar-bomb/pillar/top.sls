base:
  '*': [common]
  db: [bomb]
