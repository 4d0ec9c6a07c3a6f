{% set sent = data['data'] %}
{% macro note(name, text) %}
{{ name }}:
  local.file.write:
    - tgt: {{ data.id }}
    - arg:
      - /case/out/{{ name }}
      - {{ text }}
{% endmacro %}
{{ note('legacy', sent.words) }}
new:
  local.state.single:
    - tgt: 'L@nobody,{{ data['id'] }}'
    - tgt_type: compound
    - args:
      - fun: file.serialize
      - name: /case/out/new
      - serializer: json
      - dataset:
          port: {{ sent.port }}
          quoted: "{{ sent.port }}"
          list: {{ sent.list }}
          json: {{ sent.list | json }}
          json_text: '{{ sent.list | json }}'
          line: {{ tag }} says {{ sent.words | upper }}
          block: |
            {{ sent.lines | indent(12) }}
{% if sent.words.split(' ')[0] == 'two' %}
alias:
  cmd.cmd.run:
    - tgt: o*
    - arg:
      - echo $WORD > /case/out/alias
      - 'env={WORD: {{ sent.words }}}'
{% endif %}
