include:
  - .part
  - base: common

tool:
  test.nop:
    - name: {{ saltenv }} {{ sls }}
    - require_in: [common]
