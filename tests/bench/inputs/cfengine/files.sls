{%- for name, settings in pillar.files.items() %}
{{ pillar.target }}/{{ name }}:
  file.managed:
    - source: salt://worker.jinja
    - template: jinja
    - context: {{ settings | json }}
    - mode: '0640'
{%- endfor %}
