# Each of the two ends only once the other has begun.
{% for own, other in [('a', 'b'), ('b', 'a')] %}
{{ own }}:
  cmd.run:
    - name: touch /tmp/{{ own }}; timeout 30 sh -c 'until test -e /tmp/{{ other }}; do sleep 0.05; done'
    - parallel: True
{% endfor %}
after:
  test.nop:
    - onchanges: [a, b]
