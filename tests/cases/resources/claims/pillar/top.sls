base:
  first: [first]
  second: [second]
  renamed: [renamed]
  'db*': [database]
