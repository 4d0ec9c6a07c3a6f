{% set out = '/case/out/' ~ grains.id %}
template:
  file.managed:
    - name: {{ out }}/motd
    - source: [salt://site/absent, salt://site/motd.jinja]
    - template: jinja
    - makedirs: true
other-environment:
  file.managed:
    - name: {{ out }}/dev
    - source: salt://motd?saltenv=dev
binary:
  file.managed:
    - name: {{ out }}/binary
    - source: salt://binary
    - mode: keep
tree:
  file.recurse:
    - name: {{ out }}/tree
    - source: salt://site/tree
    - include_empty: true
    - keep_symlinks: true
    - clean: true
listing:
  file.managed:
    - name: {{ out }}/listing
    - source: salt://site/listing.jinja
    - template: jinja
