a0: &a0 {{ 'a' * 10 ** 5 }}
{% for level in range(1, 30) %}
a{{ level }}: &a{{ level }} [*a{{ level - 1 }}, *a{{ level - 1 }}]
{% endfor %}
