{% set web = 'http://127.0.0.1:8000' %}
/srv/t/no-hash: {file.managed: [source: '{{ web }}/one']}
/srv/t/bare: {file.managed: [source: '{{ web }}/two', source_hash: {{ 'a' * 64 }}]}
/srv/t/short: {file.managed: [source: '{{ web }}/one', source_hash: sha256=abcd]}
/srv/t/missing: {file.managed: [source: '{{ web }}/nothing', skip_verify: true]}
/srv/t/no-list: {file.managed: [source: '{{ web }}/one', source_hash: '{{ web }}/nothing']}
/srv/t/local: {file.managed: [source: /case/www/two, source_hash: {{ 'a' * 64 }}]}
