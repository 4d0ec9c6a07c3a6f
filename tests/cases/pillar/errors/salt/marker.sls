marker: test.nop
