again:
  local.event.send:
    - tgt: one
    - arg: [loop/minion]
