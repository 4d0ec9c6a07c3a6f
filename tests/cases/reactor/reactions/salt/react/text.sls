write:
  local.file.write:
    - tgt: {{ data['id'] }}
    - arg:
      - /case/out/text
      - {{ data['data']['text'] }}
