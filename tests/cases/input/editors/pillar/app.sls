#!yaml
motd: |-
  Grüezi
  mitenand
