expected:
  salt.state: [{tgt: '*'}, {sls: mark}, {test: true}]
not expected:
  salt.function: [{name: test.ping}, {tgt: '*'}, {expect_minions: false}]
never sent:
  salt.function: [{name: test.ping}, {tgt: '*'}]
judged:
  salt.function: [{name: test.echo}, {tgt: one}, {arg: ['']}, {fail_function: test.echo}]
a few:
  salt.state: [{tgt: '*'}, {sls: mark}, {subset: 1}]
over ssh:
  salt.state: [{tgt: one}, {sls: mark}, {ssh: true}]
meanwhile:
  salt.wait_for_event: [{name: from/two}, {id_list: [two]}, {timeout: 60}, {parallel: true}]
from a minion:
  salt.function: [{name: event.send}, {tgt: two}, {arg: [from/two]}]
from the master:
  event.send: [{name: step/done}, {data: {ids: [a, b]}}]
first of them:
  salt.wait_for_event: [{name: step/*}, {id_list: [a, b]}, {event_id: ids}, {timeout: 60}]
only once:
  salt.wait_for_event: [{name: step/*}, {id_list: [a]}, {event_id: ids}, {timeout: 0}]
inner:
  salt.runner: [{name: state.orchestrate}, {mods: inner}]
halted:
  salt.state: [{tgt: [one, two]}, {tgt_type: list}, {sls: fail}, {batch: 1}, {failhard: true}]
