{% for file in ['parent.tar', 'absolute.tar', 'symlink.tar', 'hardlink.tar', 'planted.tar', 'link.zip'] %}
/opt/{{ file }}:
  archive.extracted:
    - source: /tmp/www/{{ file }}
    - enforce_toplevel: false
{% endfor %}
