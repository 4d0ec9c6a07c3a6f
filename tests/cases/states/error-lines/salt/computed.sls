{% for site in ['shop'] %}
{{ site }}:
  test.nop

{{ site | replace(': ', '') }}-config:
  test.nop:
    - order: 1
    # require
{% if site %}
    - require:
      - test: shop
      - test: shop-user
{% endif %}
{% endfor %}
