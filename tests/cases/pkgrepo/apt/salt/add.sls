signed:
  pkgrepo.managed:
    - name: deb [signed-by=/etc/apt/keyrings/local.gpg] file:/srv/debs ./
    - humanname: Local
    - file: /etc/apt/sources.list.d/local.list
    - key_url: salt://key.asc
    - aptkey: false
alpha: {pkg.installed: []}
stanza:
  pkgrepo.managed:
    - name: deb [arch=amd64 signed-by=/etc/apt/keyrings/local.gpg] file:/srv/new stable main extra
    - file: /etc/apt/sources.list.d/new.sources
    - refresh: false
switched-off:
  pkgrepo.managed:
    - name: deb file:/srv/off stable main
    - file: /etc/apt/sources.list.d/old.list
    - disabled: true
    - refresh: false
wider:
  pkgrepo.managed:
    - name: deb file:/srv/old stable main contrib
    - refresh: false
cleaned:
  pkgrepo.managed:
    - name: deb file:/srv/clean stable main
    - file: /etc/apt/sources.list.d/clean.list
    - clean_file: true
    - refresh: false
