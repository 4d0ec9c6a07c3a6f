motd:
  file.managed:
    - name: /case/motd-{{ grains.id }}
    - source: salt://motd.jinja
    - template: jinja
