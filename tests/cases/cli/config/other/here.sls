from-other:
  test.nop
