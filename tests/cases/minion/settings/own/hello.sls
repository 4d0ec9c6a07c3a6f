hello: test.nop
