base:
  '*': [plant]
