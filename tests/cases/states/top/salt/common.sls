common:
  test.nop:
    - name: {{ saltenv }} {{ sls }}
