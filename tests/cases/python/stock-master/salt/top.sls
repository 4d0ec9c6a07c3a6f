base:
  '*': [rack]
