- run: conformance.churn
  returns: [3020, true]

- run: conformance.barrage
  returns: 3000

- run: >-
    conformance.configure '{host_name: 7, listen: "80", since: "2020-01-02T03:04:05Z"}'
  returns:
    - {host_name: "7", listen: 80, since: "2020-01-02T03:04:05Z"}
    - [a, b]
    - {9: 1.0e+21, 10: 1.0}
    - 1180591620717411303424

- run: >-
    conformance.configure '{listen: 65536}'
  fails: the argument 'server' has the key 'listen', which must be an integer from 0 to 65535, not 65536

- run: >-
    conformance.configure '{port: 80}'
  fails: the argument 'server' has the key 'port', which is not known

- run: conformance.misuse name
  fails: is not UTF-8

- run: conformance.misuse closed
  fails: already closed

- run: conformance.misuse cycle
  fails: contains itself

- run: conformance.misuse nil
  fails: nil pointer dereference

- run: conformance.misuse function
  fails: Salt has no value like a func()
