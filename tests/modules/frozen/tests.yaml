- run: frozen.echo 1 key=value
  returns: [echo, [1], {key: value}]

- runner: frozen.echo 2
  returns: [echo, [2], {}]

- apply: frozen.echoed name=it test=True
  result: null
  comment: echoed

- discover: {port: 1}
  returns: [{id: only, settings: {port: 1}}]

- connect: first
  settings: {port: 2}

- operate: grains.items
  returns: {port: 2}

- operate: frozen.look 3
  dry_run: true
  returns: [frozen.look, [3], {}]

- operate: frozen.change
  dry_run: true
  fails: may not run frozen.change on 'first' in a dry run

- operate: frozen.change
  returns: [frozen.change, [], {}]

- operate: frozen.missing
  fails: has no operation 'frozen.missing'

- operate: test.ping 1
  fails: takes no arguments

# A crash ends the connection, and the next one has a new instance.
- operate: frozen.crash
  fails: was stopped in frozen.crash

- operate: test.ping
  fails: ended when its driver was stopped

- connect: second

- operate: test.ping
  returns: true
