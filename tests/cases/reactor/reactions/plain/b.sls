by keys:
  runner.state.orchestrate:
    - mods: mark
    - pillar: {name: keys, event: {{ data | yaml }}}
