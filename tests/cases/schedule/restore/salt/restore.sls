restore:
  local.state.apply:
    - tgt: {{ data['id'] }}
    - arg: [motd]
