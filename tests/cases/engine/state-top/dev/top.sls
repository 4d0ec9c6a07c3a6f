dev:
  '*': [dev_own]
base:
  '*': [base_from_dev]
