one fails:
  salt.state: [{tgt: '*'}, {sls: picky}]
held back:
  salt.function: [{name: test.ping}, {tgt: web}, {require: [{salt: one fails}]}]
excused:
  salt.state: [{tgt: '*'}, {sls: picky}, {fail_minions: db}]
allowed:
  salt.state: [{tgt: '*'}, {sls: picky}, {allow_fail: 1}]
no such file:
  salt.state: [{tgt: web}, {sls: absent}]
nobody:
  salt.state: [{tgt: nobody}, {sls: note}]
nobody, as expected:
  salt.state: [{tgt: nobody}, {sls: note}, {expect_minions: false}]
nothing asked:
  salt.state: [{tgt: web}]
in batches:
  salt.state: [{tgt: '*'}, {highstate: true}, {batch: 1}]
returns false:
  salt.function: [{name: test.false}, {tgt: web}]
code:
  salt.function: [{name: cmd.run}, {tgt: web}, {kwarg: {cmd: exit 3}}]
no listener:
  salt.function: [{name: test.ping}, {tgt: nobody}]
never comes:
  salt.wait_for_event: [{name: never}, {id_list: [web]}, {timeout: 0}]
