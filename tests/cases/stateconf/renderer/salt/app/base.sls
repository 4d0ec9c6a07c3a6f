#!stateconf yaml . jinja
.params:
  stateconf.set:
    - owner: root

# --- end of state config ---

.folder:
  test.nop:
    - name: owned by {{ params.owner }}
