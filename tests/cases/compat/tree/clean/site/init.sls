{% for name in pillar.get('names', ['a']) %}
/case/{{ name }}:
  file.managed:
    - mode: 644
    - attrs: ''
    {%- if name == 'a' %}
    - contents: {{ salt['pillar.get']('text', default='b') | yaml_encode }}
    {%- else %}
    - source: salt://site/{{ name }}
    {%- endif %}
{% endfor %}
