{% set web = 'http://127.0.0.1:8000' %}
{% set sha256 = '2c8b08da5ce60398e1f19af0e5dccc744df274b826abe585eaba68c525434806' %}
/srv/t/bare: {file.managed: [source: '{{ web }}/one', source_hash: {{ sha256 | upper }}]}
/srv/t/typed: {file.managed: [source: '{{ web }}/one', source_hash: md5=5bbf5a52328e7439ae6e719dfe712200]}
/srv/t/listed: {file.managed: [source: '{{ web }}/two', source_hash: '{{ web }}/SUMS']}
/srv/t/named: {file.managed: [source: '{{ web }}/alias', source_hash: salt://SUMS, source_hash_name: two]}
/srv/t/second:
  file.managed: [source: ['{{ web }}/nothing', '{{ web }}/one'], source_hash: {{ sha256 }}]
/srv/t/unverified: {file.managed: [source: '{{ web }}/template', skip_verify: true, template: jinja]}
/srv/t/large: {file.managed: [source: '{{ web }}/large', source_hash: '{{ web }}/SUMS', keep_source: false]}
