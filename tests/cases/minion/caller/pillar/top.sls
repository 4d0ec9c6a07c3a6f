base:
  "*": [site]
