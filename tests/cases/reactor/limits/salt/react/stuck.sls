stuck:
  runner.state.event:
    - tagmatch: never
