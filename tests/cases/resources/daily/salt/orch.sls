lamps:
  salt.function:
    - name: test.ping
    - tgt: lamp-*
