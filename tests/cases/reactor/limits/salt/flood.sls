{% set text = 'x' * 900000 %}
{% for _ in range(80) %}
{% do salt['event.send']('flood', {'text': text}) %}
{% endfor %}
