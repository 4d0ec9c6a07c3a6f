base:
  '*':
    - common
  'other*':
    - unused
dev:
  'G@kernel:Linux':
    - tool
