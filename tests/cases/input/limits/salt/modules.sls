{% for depth in range(1, 7) %}
instance {{ depth }}:
  module.run:
    - probe.attempt: {{ (['call', 'probe.attempt'] * depth)[:-1] + ['probe.hoard', '120'] }}
{% endfor %}
