/srv/{{ grains.id }}.conf:
  file.managed:
    - source: salt://app/conf.jinja
    - template: jinja
