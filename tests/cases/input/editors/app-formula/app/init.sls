app: test.nop
