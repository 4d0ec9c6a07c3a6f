key.gen:
  salt.wheel: []
