#!stateconf -G
.alone:
  stateconf.context:
    - key: value
