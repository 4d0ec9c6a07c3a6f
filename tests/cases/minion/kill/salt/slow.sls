before:
  test.succeed_with_changes
waiting:
  cmd.run:
    - name: touch /case/waiting; sleep 60
    - retry: {attempts: 1000000, interval: 60}
after:
  file.managed:
    - name: /case/after
