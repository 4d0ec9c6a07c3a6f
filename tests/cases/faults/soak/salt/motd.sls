/case/motd:
  file.managed:
    - source: salt://motd
