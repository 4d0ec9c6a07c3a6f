- run: >-
    edges.typed high 80 '{name: 7, uid: 5}' 3
  returns: [high, [80], { name: "7", uid: 5 }, 3]
- run: edges.typed either='"3"'
  returns: [low, [], null, "3"]
- run: edges.typed level=medium
  fails: the argument 'level' must be one of low, high, not text
- run: edges.typed ports='[1, x]'
  fails: each item of the argument 'ports' must be a number, not text
- run: >-
    edges.typed owner='{name: a, gid: 1}'
  fails: the argument 'owner' has no key 'gid'
- run: >-
    edges.record '{__proto__: {polluted: 1}}'
  returns: [[__proto__], { __proto__: { polluted: 1 } }, false]
- run: edges.nested 200
  fails: nests 128 deep
- run: edges.date
  fails: Salt has no value for a Date
- run: edges.wrongType
  fails: "TypeError: expected a string, not number"
- run: edges.lossy
  returns: "a\uFFFDé"
- run: edges.packaged hey
  returns: HEY
- run: edges.clock
  returns: true
- run: edges.abandoned
  returns: []
- run: edges.delete default=thrown
  fails: "uncaught exception: thrown"
- run: edges.crash
  fails: "RangeError: on purpose\n    at crash (edges.ts:6)"
- run: edges.shown '[1.0, -0.0, 1, 1.0e+21, 9007199254740992]'
  returns: "[1.0, -0.0, 1, 1e+21, 9007199254740992]"
- run: edges.drawsAnew
  returns: true
- run: edges.drawsAnew
  returns: true
- run: edges.readsOften
  returns: 5000
