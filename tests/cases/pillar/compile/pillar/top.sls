base:
  'role:web': [{match: grain}, {order: 2}, last]
  '*': [app, 'globbed.*', keyed]
  'db*': [never]
  'minion': [{ignore_missing: true}, optional]
