guards:
  files:
    main.sls:
      onlyif 1: {fake.run: [onlyif: exit 0]}
      onlyif 2: {fake.run: [onlyif: [exit 0, exit 1]]}
      onlyif 3: {fake.run: [onlyif: [{fun: test.echo, text: ''}]]}
      onlyif 4: {fake.run: [onlyif: {fun: test.arg_clean, key: [x], get_return: 'kwargs:key:0'}]}
      onlyif 5: {fake.run: [onlyif: {fun: test.arg_clean, key: '', get_return: 'kwargs:key'}]}
      onlyif 6: {fake.run: [onlyif: exit 0, cwd: /missing]}
      onlyif 7: {fake.run: [onlyif: exit 0, cwd: /missing, cmd_opts_exclude: [cwd], unless: exit 0]}
      unless 1: {fake.run: [unless: [exit 0, exit 0]]}
      unless 2: {fake.run: [unless: [exit 0, exit 1]]}
      unless 3: {fake.run: [unless: [{fun: test.echo, args: [x]}]]}
      no command: {fake.run: [onlyif: 0, unless: 1]}
      creates 1: {fake.run: [creates: /etc]}
      creates 2: {fake.run: [creates: [/, /etc]]}
      creates 3: {fake.run: [creates: [/etc, /missing]]}
      all: {fake.run: [onlyif: exit 1, unless: exit 1, creates: /missing]}

an unless that cannot run, in a dry run:
  test: true
  files: {main.sls: {a: {fake.run: [unless: exit 1, cwd: /missing]}}}

a guard that is a boolean holds:
  files:
    main.sls:
      a: {fake.run: [onlyif: false]}
      b: {fake.run: [unless: true]}
      c: {fake.run: [onlyif: true, unless: false]}
  ours: |
    0 fake/a/a/run True 'onlyif condition is false'
    1 fake/b/b/run True 'unless condition is true'
    2 fake/c/c/run True 'ran'

an unless that cannot run is not true:
  files: {main.sls: {a: {fake.run: [unless: exit 1, cwd: /missing]}}}
  ours: |
    0 fake/a/a/run False 'The unless check could not run: no such folder'

a guard without fun does not let the state run:
  files: {main.sls: {a: {fake.run: [onlyif: [function: test.false]]}}}
  ours: |
    0 fake/a/a/run False 'The onlyif check could not run: a mapping needs `fun`, the name of an execution function'

check_cmd:
  files:
    main.sls:
      rescued: {fake.run: [result: false, check_cmd: exit 0]}
      refuted: {fake.run: [changes: true, check_cmd: [exit 0, exit 1]]}

check_cmd does not judge a change that was held back:
  test: true
  files: {main.sls: {a: {fake.run: [changes: true, check_cmd: exit 1]}}}
  ours: |
    0 fake/a/a/run None changed 'ran'

retry: &retry
  files:
    main.sls:
      gives up: {fake.run: [result: false, retry: {attempts: 3, interval: 0}]}
      at once: {fake.run: [retry: true]}
      until false: {fake.run: [retry: {until: false, interval: 0}]}

retry in a dry run:
  <<: *retry
  test: true

failhard: &failhard
  files:
    main.sls:
      daemon: {fake.run: [listen: [conf]]}
      conf: {fake.run: [changes: true]}
      fatal: {fake.run: [result: false, failhard: true]}
      never: fake.run

failhard in a dry run:
  <<: *failhard
  test: true

failhard in the config:
  failhard: true
  files:
    main.sls:
      tolerated: {fake.run: [result: false, failhard: false]}
      fatal: {fake.run: [result: false]}
      never: fake.run

slots:
  files:
    main.sls:
      plain: {fake.run: [say: '__slot__:salt:test.echo(hello)']}
      quoted: {fake.run: [say: '__slot__:salt:test.echo(text="a, b) \"c\"")']}
      path: {fake.run: [say: '__slot__:salt:test.arg_clean(1, key=/x).kwargs.key ~ /y']}
      nested: {fake.run: [say: ['__slot__:salt:test.echo([b,c])', x]]}

a slot that cannot be filled is not passed on as text:
  files: {main.sls: {a: {fake.run: [say: '__slot__:salt:test.ecko(x)']}}}
  ours: |
    0 fake/a/a/run False "Cannot fill the slot __slot__:salt:test.ecko(x): 'test.ecko' is not available."

no_log:
  files: {main.sls: {a: {fake.run: [say: secret, changes: true, no_log: true]}, b: {fake.run: [onchanges: [a]]}}}

an empty creates skips nothing:
  files: {main.sls: {a: {fake.run: [creates: []]}}}
  ours: |
    0 fake/a/a/run True 'ran'
