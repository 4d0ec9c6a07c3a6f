base:
  '*': [web]
  'G@os:Debian and R@%web':
    - web
  'role:db':
    - match: data
    - web
