hello:
  test.nop:
    - name: hello {{ pillar.who }}
