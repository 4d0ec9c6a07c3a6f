greeting: test.nop
