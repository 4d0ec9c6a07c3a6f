again:
  salt.parallel_runners: [{runners: {state.orchestrate: {kwarg: {mods: endless}}}}]
