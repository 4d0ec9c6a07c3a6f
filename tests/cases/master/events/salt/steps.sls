fine:
  test.succeed_without_changes:
    - fire_event: finished
broken:
  test.fail_without_changes: []
