later:
  cmd.run:
    - name: test -e /tmp/ended
