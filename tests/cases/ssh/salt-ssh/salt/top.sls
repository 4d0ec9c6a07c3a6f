base:
  'web*': [app]
