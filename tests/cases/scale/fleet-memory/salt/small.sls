{% for number in range(5) %}
/case/made/{{ number }}:
  file.managed:
    - contents: {{ grains.id }}
    - makedirs: true
{% endfor %}
