/srv/dot:
  archive.extracted:
    - source: /tmp/www/dot.tar
    - enforce_toplevel: false
/srv/excluded:
  archive.extracted:
    - source: /tmp/www/app.tar
    - options: --exclude=bin
/srv/zstd:
  archive.extracted:
    - source: /tmp/www/app.tar.zst
