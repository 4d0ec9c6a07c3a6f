base:
  'G@role:web or old':
    - motd
