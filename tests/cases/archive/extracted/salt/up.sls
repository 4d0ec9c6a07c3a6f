{% for ending in ['tar', 'tar.bz2', 'tar.xz', 'zip'] %}
/opt/{{ ending }}:
  archive.extracted:
    - source: /tmp/www/app.{{ ending }}
{% endfor %}
/opt/web:
  archive.extracted:
    - source: [/tmp/nothing.tar.gz, 'http://127.0.0.1:8000/app.tar.gz']
    - source_hash: http://127.0.0.1:8000/SUMS
    - source_hash_update: true
    - user: nobody
    - group: nogroup
    - recurse: [user, group]
/opt/stripped:
  archive.extracted:
    - source: salt://app.bin
    - archive_format: tar
    - options: z --strip-components=1 --no-same-owner
    - enforce_toplevel: false
    - trim_output: 2
    - keep_source: false
/opt/secret:
  archive.extracted:
    - source: http://127.0.0.1:8000/secret.zip
    - skip_verify: true
    - password: sesame
/opt/skipped:
  archive.extracted:
    - source: /tmp/nothing.tar
    - if_missing: /etc
