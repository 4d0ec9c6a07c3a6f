a:
  test.nop:
    - order: 1
    - name:/etc/motd
b:
  test.nop:
    - order: 1
    - onfail:
        test: a
