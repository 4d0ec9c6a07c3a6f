{% for key in ['password', 'token', 'colour'] %}
/case/{{ key }}.conf:
  file.managed:
    - contents: setting = {{ pillar[key] }}
{% endfor %}
