earlier restart:
  cmd.run: [{name: lab stop one; lab start one; lab wait one}]
job:
  salt.function: [{name: test.ping}, {tgt: one}]
not that one:
  salt.wait_for_event: [{name: salt/minion/*/start}, {id_list: [one]}, {timeout: 0}]
restart:
  cmd.run: [{name: lab stop one; lab start one; lab wait one}]
this one:
  salt.wait_for_event: [{name: salt/minion/*/start}, {id_list: [one]}, {timeout: 60}]
