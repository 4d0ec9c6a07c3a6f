by args:
  runner.state.orchestrate:
    - args:
      - mods: mark
      - pillar:
          name: args
          event: {{ data | json }}
