{% set sent = data.data %}
{% if tag == 'try/text' %}
text:
  local.state.single:
    - tgt: {{ data.id }}
    - args:
      - fun: file.managed
      - name: /case/out/text
      - contents: <{{ sent.text }}>
{% elif tag == 'try/target' %}
target:
  local.test.echo:
    - tgt: {{ sent.text ~ '' }}
    - tgt_type: {{ sent.kind }}
    - arg: [reached]
{% elif tag == 'try/prefix' %}
prefix:
  local.test.echo:
    - tgt: '{{ sent.text }}*'
    - arg: [reached]
{% elif tag == 'try/keys' %}
keys:
  wheel.key.delete:
    - match: {{ sent.text }}
{% elif tag == 'try/arg' %}
arg:
  local.test.arg:
    - tgt: one
    - arg:
      - {{ sent.text }}
{% elif tag == 'try/setting' %}
setting:
  local.test.ping:
    - tgt: one
    - {{ sent.text }}
{% elif tag == 'try/trusted' %}
trusted:
  local.file.touch:
    - tgt: {{ sent.text }}
    - trust_event_target: True
    - arg: [/case/out/trusted]
{% elif tag == 'try/words' %}
words:
  local.state.single:
    - tgt: one
    - arg:
      - file.serialize
      - /case/out/words
      - serializer=json
      - queue=True
      - 'dataset={"quoted": "{{ sent.text }}", "whole": {{ [sent.text] | json }}}'
{% else %}
broken: {{ sent.nothing }}
{% endif %}
