base:
  'T@dummy': [tools]
