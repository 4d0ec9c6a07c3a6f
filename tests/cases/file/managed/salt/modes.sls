/srv/t/deep/er/variables:
  file.managed:
    - source: salt://variables.jinja
    - template: jinja
    - user: nobody
    - mode: 640
    - makedirs: true
    - defaults: {a: default, b: default}
    - context: {b: context}
    - junk: extra
/srv/t/own/private: {file.managed: [contents: x, mode: '0600', makedirs: true, dir_mode: 711]}
/srv/t/script: {file.managed: [source: salt://script, mode: keep]}
/srv/t/setuid: {file.managed: [contents: x, mode: 4755, user: 1, group: 1]}
