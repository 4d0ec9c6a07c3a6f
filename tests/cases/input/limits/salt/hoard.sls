{% set text, kept = 'a' * 10 ** 8, [] %}
{% for number in range(99) %}{% do kept.append(text ~ number) %}{% endfor %}
