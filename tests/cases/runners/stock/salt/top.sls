base:
  '*': [note]
