motd:
  file.managed:
    - name: /srv/site/motd
    - source: salt://motd.jinja
    - template: jinja
    - mode: '0640'
    - makedirs: true
