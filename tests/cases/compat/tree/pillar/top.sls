base:
  '*': [jobs]
