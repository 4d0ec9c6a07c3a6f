a:
  test.nop:
    - require: [b]
b:
  test.nop:
    - watch: [a]
