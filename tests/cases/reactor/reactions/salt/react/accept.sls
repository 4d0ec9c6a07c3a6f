{% if data.get('act') == 'pend' and data['id'].startswith('one') %}
accept:
  wheel.key.accept:
    - args:
      - match: {{ data['id'] }}
{% endif %}
