base:
  'dev*': [dummy]
  'dummy_grain_1:one':
    - match: grain
    - by_grain
  typo: [typo]
