slow:
  cmd.run:
    - name: touch /tmp/begun; until test -e /tmp/go; do sleep 0.05; done; touch /tmp/ended
