base:
  control: [control]
  'not control': [device]
