again:
  runner.event.send:
    - args: {tag: loop/master, data: {}}
