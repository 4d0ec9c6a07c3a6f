one-suite: {pkgrepo.managed: [{name: 'deb file:/srv/os updates main contrib'}, {refresh: false}]}
malformed: {pkgrepo.managed: [{name: 'deb file:/srv/bad stable'}, {file: /etc/apt/sources.list.d/bad.list}, {refresh: false}]}
own-key:
  pkgrepo.managed:
    - name: deb [signed-by=/etc/apt/keyrings/local.gpg] file:/srv/debs ./
    - file: /etc/apt/sources.list.d/local.list
    - key_url: salt://key.asc
    - refresh: false
not-a-key:
  pkgrepo.managed:
    - name: deb [signed-by=/etc/apt/keyrings/page.gpg] file:/srv/page ./
    - file: /etc/apt/sources.list.d/page.list
    - key_url: salt://apt.sls
    - aptkey: false
    - refresh: false
