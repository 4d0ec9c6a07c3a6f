base:
  '*':
    - host
    - users
  'load*0':
    - canary
  'role:db':
    - match: grain
    - database
  'G@role:web or G@role:cache':
    - frontend
  'G@os_family:RedHat and not load0000*':
    - canary
  'P@role:(mail|relay)':
    - frontend
  'backup*':
    - database
