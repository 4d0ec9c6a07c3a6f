/home/ann/motd:
  file.managed:
    - source: salt://motd.jinja
    - template: jinja
