# What every language's conformance module must do. README.md describes the functions.

# Values
- run: >-
    conformance.echo '[null, true, -7, 1.5, "", [], {}, {a: [{b: c}]}]'
  returns: [null, true, -7, 1.5, "", [], {}, {a: [{b: c}]}]

- run: conformance.lookup conformance
  pillar:
    conformance: &awkward
      bytes: [!!binary "/wD+gA==", !!binary "/w==", !!binary "//4="]
      integers:
        - 9007199254740992
        - 9007199254740993
        - -9223372036854775808
        - 18446744073709551616
        - -123456789012345678901234567890
      floats: [.nan, .inf, -.inf, 0.1, 1.0e-7, 0.30000000000000004]
      text: ["é 日本語 \U0001F9C2", "\"\\/\b\f\n\r\t\x01\x7f\u2028", "a\0b"]
      keys: {80: http, true: "yes", null: nothing, 1.5: half, "80": text}
      like a tag: [{$bytes: text}, {$other: 1}, {$int: "1", and: more}]
      __proto__: {constructor: 1}
  returns: *awkward

- run: >-
    conformance.echo '{80: http, big: 123456789012345678901234567890, text: "日本語 🧂"}'
  returns: {80: http, big: 123456789012345678901234567890, text: "日本語 🧂"}

- run: conformance.kinds conformance
  pillar:
    conformance: [null, true, 7, 123456789012345678901234567890, 1.5, .nan, a, !!binary "/w==", [], {}, {1: 2}]
  returns: ["null", bool, int, int, float, float, text, bytes, list, map, map]

- run: >-
    conformance.keys '{b: 1, "10": 2, a: 3, "2": 4}'
  returns: [b, "10", a, "2"]

- run: >-
    conformance.keys '{b: 1, 10: 2, a: 3}'
  returns: [b, 10, a]

- run: conformance.large 10000000
  returns: [10000000, 0c9a42b3d065a64063eca67e98c932fa2e9a077bc7973a421a964a11304c998c]

# Arguments
- run: conformance.greet Ada
  returns: Hello, Ada.

- run: conformance.greet Ada 2 loud=True
  returns: Hello, Ada!Hello, Ada!

- run: conformance.greet times=None who=7
  returns: Hello, 7.

- run: conformance.greet
  fails: the argument 'who' is missing

- run: conformance.greet Ada whom=Bob
  fails: there is no argument 'whom'

- run: conformance.greet Ada who=Bob
  fails: the argument 'who' is given both by position and by name

- run: conformance.greet Ada 1 True surplus
  fails: there are too many arguments

- run: conformance.greet Ada times=often
  fails: the argument 'times' must be an integer

- run: conformance.gather 1 two three=3
  returns: [[1, two], {three: 3}]

- run: sys.doc conformance.greet
  returns:
    conformance.greet: "\n    Greets someone.\n\n    conformance.greet(who, times=1, loud=False)\n\n    who (text)\n        Whom to greet.\n\n    times (an integer)\n        How often.\n\n    loud (true or false)\n        Whether to shout.\n"

# Failures
- run: conformance.fail 'no luck'
  fails: no luck

- run: conformance.crash
  fails: on purpose

- run: conformance.exit_with 3
  returns: leaving
  retcode: 3

- run: conformance.errors
  returns: [denied, not-found, already-exists]

# Host calls
- run: conformance.job
  grains: {conformance: {colour: blue}}
  returns:
    dry_run: false
    grain: blue
    no_grain: null
    config: test
    call: [leaving, 3]
    apply: Success!
    has_function: [true, false]

- run: conformance.files
  returns:
    read: onetwo
    copy: [one, 3fc4ccfe745870e2c0d99f71f30ff0656c8dedd41cc1d7d3d376b0dbe685e2f3]
    stat: [6, 384, 2000, 2]
    missing: true
    link: true
    real_path: true
    names: [a, c, hard, link]
    has_space: true
    removed: true

- run: conformance.watches
  returns: [[created, a, true], [deleted, a, true], [deleted-itself, watched, false]]

- run: conformance.sources
  returns: {exists: [true, false], start: !!binary "AGFzbQ==", names: [conformance.wasm], rendered: {sum: 3}}

- run: conformance.processes
  real: [commands]
  returns: {cat: [0, fed], printenv: "given\n", variable: set, started: true, which: [true, false]}

- run: conformance.accounts
  returns: {uid: 0, group: root, in_group: true, nobody: true, own: true}

- run: conformance.system
  returns: {now: true, time: "1970-01-02", random: 16, digest: 900150983cd24fb0d6963f7d28e17f72}

- run: conformance.regex
  returns: {found: [[[3, 5], [3, 4], null]], replaced: ["b1 a2", 1], escaped: 'a\.b'}

- run: conformance.network 8461
  real: [network]
  returns: {status: 200, length: "6", body: "hello\n", socket: HTTP, resolved: [127.0.0.1], loopback: true}

- run: conformance.datagrams 8461
  real: [network]
  returns: [ONE, TWO]

# The server's certificate is its own authority. `conformance` fills in the two words in capitals.
- run: &fetch conformance.fetch https://127.0.0.1:8462/hello.txt
  real: [network]
  fails: invalid peer certificate

- run: *fetch
  real: [network]
  pillar: {conformance: OTHER_CERTIFICATE}
  fails: invalid peer certificate

- run: *fetch
  real: [network]
  pillar: {conformance: SERVER_CERTIFICATE}
  returns: "hello\n"

- run: conformance.fetch https://127.0.0.1:8462/hello.txt anyone=True
  real: [network]
  returns: "hello\n"

# States
- apply: conformance.kept name=one test=True
  result: null
  changes: {old: null, new: one}
  comment: one would be kept

- apply: conformance.kept name=one
  result: true
  changes: {old: null, new: one}
  comment: Kept one

- apply: conformance.kept name=one
  result: true
  changes: {}
  comment: one is kept

- apply: conformance.broken name=one
  result: false
  comment: one is broken
