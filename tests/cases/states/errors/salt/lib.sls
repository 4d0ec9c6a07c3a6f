config: test.nop
