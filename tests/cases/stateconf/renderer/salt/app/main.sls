#!stateconf yaml . jinja
include:
  - .base

.params:
  stateconf.set:
    - port: 80

# --- end of state config ---

extend:
  .base::params:
    stateconf.set:
      - owner: www

.serve:
  test.succeed_with_changes:
    - name: port {{ params.port }}
    - require:
      - stateconf: .base::goal
      - test: .prepare

.prepare:
  test.nop
