mark:
  local.file.touch:
    - tgt: {{ data.id }}
    - arg: [/case/out/{{ data.data.name }}]
