base:
  control: [control]
  'dev*': [device]
