includes come first, once each:
  files:
    main/init.sls: {include: [.b, other, 'lib.*', dev: tool], m: fake.run}
    main/b.sls: {include: [..other, main], b: fake.run}
    other.sls: {o: fake.run}
    lib/y.sls: {y1: fake.run}
    lib/x/init.sls: {x1: fake.run}
    dev:tool.sls: {include: [more], t: fake.run}
    dev:more.sls: {more: fake.run}

several names and a glob:
  apply: b,a*
  files: {a1.sls: {a1: fake.run}, a2.sls: {a2: fake.run}, b.sls: {b: fake.run}}

forms of a declaration:
  files:
    main.sls:
      two: {fake.run: [name: dotted], plain: [run, name: undotted]}
      repeated: {fake.run: [say: first, say: last, null]}
      no name: {fake.run: [name: null]}
      __anchors: {}

order:
  files:
    main.sls:
      last: {fake.run: [order: last]}
      minus two: {fake.run: [order: -2]}
      minus one: {fake.run: [order: -1]}
      automatic: fake.run
      word: {fake.run: [order: soon]}
      z: {fake.run: [order: 5]}
      a: {fake.run: [order: 5]}
      fraction: {fake.run: [order: 4.5]}
      first: {fake.run: [order: first]}

a requisite pulls its target forward:
  files:
    main.sls:
      a: {fake.run: [require: [d]]}
      b: fake.run
      c: fake.run
      d: {fake.run: [require: [c]]}
      e: {fake.run: [watch: [g]]}
      f: {fake.run: [order: 1, require: [g]]}
      g: fake.run

names:
  files:
    main.sls:
      after: {fake.run: [require: [fake: z]]}
      many: {fake.run: [say: shared, names: [z, y: [say: own, changes: true], z, x]]}
      none: {fake.run: [names: []]}
      by id: {fake.run: [onchanges: [many]]}

extend:
  files:
    main.sls:
      include: [lib]
      extend:
        a: {fake: [say: extended, require: [c]]}
        /by/name: {fake.run: [say: found]}
        c: {plain.run: [say: added]}
        d: {fake: [name: one]}
    lib.sls:
      a: {fake.run: [say: original, require: [b]]}
      b: {fake.run: [name: /by/name]}
      c: fake.run
      d: {fake.run: [names: [x, y]]}

exclude:
  files:
    main.sls: {include: [lib, gone, also.gone], exclude: [sls: gone, id: b, 'also.*'], m: {fake.run: [require_in: [fake: b]]}}
    lib.sls: {a: fake.run, b: fake.run}
    gone.sls: {g: fake.run, extend: {a: {fake: [say: extended]}}}
    also/gone.sls: {h: fake.run}

an excluded state takes its require_in with it:
  files:
    main.sls: {exclude: [id: a], a: {fake.run: [require_in: [fake: b]]}, b: fake.run}
  ours: |
    0 fake/b/b/run True 'ran'

use:
  files:
    main.sls:
      model: {fake.run: [say: copied, changes: true, require: [last], use_in: [fake: given]]}
      user: {fake.run: [use: [fake: model], changes: false]}
      given: fake.run
      second hand: {fake.run: [use: [user]]}
      last: fake.run

a missing SLS:
  apply: mian
  files: {main.sls: {a: fake.run}}
  error: "No matching sls found for 'mian' in env 'base'\nhint: did you mean main?"

a missing include:
  files: {main.sls: "a: fake.run\ninclude:\n  - gone\n"}
  error: "Specified SLS gone in saltenv base is not available\n  --> salt://main.sls:3\n    3 |   - gone"

an include above the root:
  files: {main.sls: {include: [..a]}}
  error: goes beyond top level package

conflicting IDs:
  files: {main.sls: {include: [lib], a: fake.run}, lib.sls: "b: fake.run\n'a':\n  plain.run\n"}
  error: "found in SLS 'base:main' and SLS 'base:lib'\n  --> salt://lib.sls:2"

an ID that is a number:
  files: {main.sls: {80: fake.run}}
  error: ID '80' in SLS 'main' is an integer

a trailing colon:
  files: {main.sls: {a: {fake.run: null}}}
  error: contains a short declaration (fake.run)

two functions of one module:
  files: {main.sls: {a: {fake.run: [], fake.mod_watch: []}}}
  error: multiple state declarations of the same type

no function:
  files: {main.sls: {a: {fake: [name: x]}}}
  error: No function declared in state 'a'

an argument without its colon:
  files: {main.sls: {a: {fake.run: [say hello]}}}
  error: has whitespace

extending what is not there:
  files: {main.sls: {extend: {a: {fake: [say: x]}}}}
  error: Cannot extend ID 'a' in 'base:main'

a missing function:
  files: {main.sls: {a: fake.walk, b: {fake.run: [require: [a]]}}}
