{% set cases = {
  'no-hash': {'source': 'http://127.0.0.1:8000/app.tar'},
  'wrong-hash': {'source': 'http://127.0.0.1:8000/app.tar', 'source_hash': 'md5=' ~ 'a' * 32},
  'wrong-local-hash': {'source': '/tmp/www/app.tar', 'source_hash': 'a' * 40},
  'missing': {'source': '/tmp/nothing.tar'},
  'loose': {'source': '/tmp/www/loose.tar'},
  'no-format': {'source': '/tmp/www/SUMS'},
  'not-tar': {'source': '/tmp/www/SUMS', 'archive_format': 'tar'},
  'not-zip': {'source': '/tmp/www/SUMS', 'archive_format': 'zip'},
  'no-password': {'source': '/tmp/www/secret.zip'},
  'no-user': {'source': '/tmp/www/app.tar', 'user': 'nemo'},
} %}
{% for name, arguments in cases.items() %}
/srv/{{ name }}:
  archive.extracted:
  {%- for key, value in arguments.items() %}
    - {{ key }}: {{ value }}
  {%- endfor %}
{% endfor %}
