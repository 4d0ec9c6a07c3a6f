excused:
  salt.function: [{name: test.retcode}, {tgt: web}, {fail_minions: [web]}]
announce:
  salt.function: [{name: event.send}, {tgt: web}, {arg: [app/ready]}]
listen:
  salt.wait_for_event: [{name: app/*}, {id_list: [web]}, {timeout: 1}]
nothing in it:
  salt.state: [{tgt: web}, {sls: hollow}]
