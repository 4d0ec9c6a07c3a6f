watching:
  local.file.touch:
    - tgt: {{ data['id'] }}
    - arg: [/case/watching]
