{% set grown = namespace(text='a') %}
{% for _ in range(99) %}{% set grown.text = grown.text.replace('a', 'aa') %}{% endfor %}
