{% set nested = namespace(value=[0] * 10 ** 5) %}
{% for _ in range(190) %}{% set nested.value = [nested.value] %}{% endfor %}
{{ nested.value | json(indent=64) }}
