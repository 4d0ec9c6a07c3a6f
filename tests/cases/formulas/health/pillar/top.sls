base:
  '*': [health]
