{% for name in 'cab' %}
{{ name }}:
  local.test.echo:
    - tgt: one
    - arg: [step-{{ name }}]
fails after {{ name }}:
  runner.no.such: []
{% endfor %}
first:
  local.test.echo:
    - tgt: one
    - arg: [step-first]
    - order: 1
