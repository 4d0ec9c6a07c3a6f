earlier restart:
  cmd.run: [{name: lab stop one; lab start one; lab wait one}]
job:
  salt.runner: [{name: salt.execute}, {arg: [one, test.ping]}]
not that one:
  salt.wait_for_event: [{name: salt/minion/*/start}, {id_list: [one]}, {timeout: 0}]
restart:
  cmd.run: [{name: lab stop one; lab start one; lab wait one}]
this one:
  salt.wait_for_event: [{name: salt/minion/*/start}, {id_list: [one]}, {timeout: 60}]
