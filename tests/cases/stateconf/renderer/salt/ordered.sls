#!stateconf -os yaml . jinja
.first:
  test.nop
second:
  test.nop: []
.third:
  test.nop:
    - require:
      - test: .first
