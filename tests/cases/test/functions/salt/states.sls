nop: test.nop
quiet success:
  test.succeed_without_changes:
    - comment: Fine
    - junk: ignored
success: test.succeed_with_changes
quiet failure: test.fail_without_changes
failure: test.fail_with_changes
configured:
  test.configurable_test_state:
    - changes: False
    - result: False
    - comment: As told
configured to fail a dry run:
  test.configurable_test_state:
    - result: False
    - allow_test_mode_failure: True
watcher:
  test.nop:
    - watch:
      - test: success
      - test: nop
good pillar:
  test.check_pillar:
    - present: app
    - integer: [app:port]
    - string: app:name
    - verbose: True
bad pillar:
  test.check_pillar:
    - present: nothing
    - boolean: app:port
    - listing: app:name
    - dictionary: app
