include:
  - bad
