write /case/writable/probed:
  probe.careless: []

before:
  test.succeed_with_changes:
    - prereq:
      - probe: write /case/writable/probed
