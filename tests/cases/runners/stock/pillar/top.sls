base:
  '*': [common]
  'role:web':
    - match: grain
    - peers
