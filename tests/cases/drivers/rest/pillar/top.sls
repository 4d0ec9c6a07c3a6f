base:
  '*':
    - devices
