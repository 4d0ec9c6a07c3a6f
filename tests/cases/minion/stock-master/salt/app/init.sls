port:
  test.succeed_without_changes:
    - name: port << pillar.port >>
    - fire_event: True
