base:
  '*': [env]
