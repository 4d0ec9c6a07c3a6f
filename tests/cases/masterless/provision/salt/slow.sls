first: test.nop
until [ -e /tmp/seen ]; do sleep 0.1; done: cmd.run
