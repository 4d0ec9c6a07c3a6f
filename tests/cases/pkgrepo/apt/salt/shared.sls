shared:
  pkgrepo.managed:
    - name: deb file:/srv/debs ./
    - file: /etc/apt/sources.list.d/shared.list
    {%- if pillar.get('key') %}
    - keyid: '{{ pillar.key }}'
    - keyserver: hkp://127.0.0.1:8000
    {%- else %}
    {%- import_text 'key.asc' as key %}
    - key_text: {{ key | json }}
    {%- endif %}
