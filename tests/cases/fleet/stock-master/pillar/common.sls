secret: the word of {{ grains.id }}
mine_functions:
  whoami:
    - mine_function: grains.get
    - id
