port:
  test.succeed_with_changes:
    - name: port {{ pillar.port }} {{ salt["pillar.get"]("port") }}
