/opt/tar:
  archive.extracted:
    - source: /tmp/www/app.tar
    - overwrite: true
    - clean: true
/opt/tar.xz:
  archive.extracted:
    - source: /tmp/www/app.tar.xz
    - force: true
/opt/tar.bz2:
  archive.extracted:
    - source: /tmp/www/app.tar.bz2
    - overwrite: true
    - clean_parent: true
/opt/zip:
  archive.extracted:
    - source: /tmp/www/app.zip
    - user: nobody
    - enforce_ownership_on: /opt/zip/app/bin
