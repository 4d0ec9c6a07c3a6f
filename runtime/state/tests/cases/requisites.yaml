every kind on every result: &matrix
  files:
    main.sls:
      same: fake.run
      changed: {fake.run: [changes: true]}
      failed: {fake.run: [result: false]}
      broke: {fake.run: [result: false, changes: true]}
      skipped: {fake.run: [onchanges: [same]]}
      require 1: {fake.run: [require: [same, changed, skipped]]}
      require 2: {fake.run: [require: [same, failed, broke]]}
      require 3: {fake.run: [require: [require 2]]}
      require_any 1: {fake.run: [require_any: [failed, same]]}
      require_any 2: {fake.run: [require_any: [failed, broke]]}
      require_any 3: {fake.run: [require_any: [failed, skipped]]}
      watch 1: {fake.run: [watch: [same]]}
      watch 2: {fake.run: [watch: [same, changed]]}
      watch 3: {fake.run: [watch: [changed], changes: true]}
      watch 4: {fake.run: [watch: [changed, broke]]}
      watch 5: {plain.run: [watch: [changed]]}
      watch 6: {fake.run: [watch: [changed], unless: exit 0]}
      watch_any 1: {fake.run: [watch_any: [failed, changed]]}
      watch_any 2: {fake.run: [watch_any: [failed, same]]}
      onchanges 1: {fake.run: [onchanges: [same, changed]]}
      onchanges 2: {fake.run: [onchanges: [changed, failed]]}
      onchanges 3: {fake.run: [onchanges: [same], watch: [changed]]}
      onchanges_any 1: {fake.run: [onchanges_any: [changed, failed]]}
      onchanges_any 2: {fake.run: [onchanges_any: [same, failed]]}
      onfail 1: {fake.run: [onfail: [same]]}
      onfail 2: {fake.run: [onfail: [same, failed]]}
      onfail 3: {fake.run: [onfail: [changed]]}
      onfail 4: {fake.run: [onfail: [require 2]]}
      onfail_any: {fake.run: [onfail_any: [same, failed]]}
      onfail_all 1: {fake.run: [onfail_all: [same, failed]]}
      onfail_all 2: {fake.run: [onfail_all: [broke, failed]]}
      empty: {fake.run: [onchanges: [], require: [fake: null]]}

every kind on every result, in a dry run:
  <<: *matrix
  test: true

ways to name a target:
  files:
    main.sls:
      by id: {fake.run: [onchanges: [fake: conf]]}
      by name: {fake.run: [onchanges: [fake: /etc/app.conf]]}
      bare name: {fake.run: [onchanges: [/etc/app.conf]]}
      by glob: {fake.run: [onchanges: [fake: /etc/*.conf]]}
      other module: {fake.run: [onchanges: [plain: conf]]}
      any module: {fake.run: [onchanges: [id: conf]]}
      conf: {fake.run: [name: /etc/app.conf, changes: true], plain.run: []}

reversed:
  files:
    main.sls:
      include: [lib]
      a: fake.run
      b: {fake.run: [name: named]}
      c: fake.run
      d: fake.run
      e: {fake.run: [say: an argument]}
      changed:
        fake.run: [changes: true, watch_in: [fake: a], watch_in: [fake: named], require_in: [sls: lib, absent]]
      same: {fake.run: [onchanges_in: [c, fake: an argument], onfail_in: {fake: d}, require_in: null]}
    lib.sls: {l1: fake.run, l2: plain.run}

reversed with a glob:
  files:
    main.sls: {web1: fake.run, web2: fake.run, conf: {fake.run: [changes: true, watch_in: [fake: web*]]}}
  ours: |
    0 fake/conf/conf/run True changed 'ran'
    2 fake/web1/web1/run True changed 'reacted to run'
    4 fake/web2/web2/run True changed 'reacted to run'

require_in names a module that its target lacks:
  files: {main.sls: {a: {fake.run: [require_in: [plain: b]]}, b: fake.run}}
  error: "[require_in: (plain: b)] in state [a] in SLS [main]\n  --> salt://main.sls\nhint: did you mean `fake: b`?"

onfail given a mapping:
  files: {main.sls: {a: fake.run, b: {fake.run: [onfail: {fake: a}]}}}
  error: The onfail statement in state 'b' in SLS 'main' needs to be formed as a list

a missing target:
  files: {main.sls: {nginx: fake.run, b: {fake.run: [require: [fake: ngnix]]}}}
  error: did you mean nginx?

a function in a requisite:
  files: {main.sls: {a: fake.run, b: {fake.run: [require: [fake.run: a]]}}}
  error: must not contain dots

a cycle:
  files:
    main.sls:
      outside: {fake.run: [require: [a]]}
      a: {fake.run: [require: [b]]}
      b: {fake.run: [watch: [c]]}
      c: {fake.run: [require: [a]]}
  error: |
    Recursive requisites were found:
      fake: a (SLS main)
      require -> fake: b (SLS main)
      watch -> fake: c (SLS main)
      require -> fake: a (SLS main)

a cycle of prereqs:
  files: {main.sls: {a: {fake.run: [prereq: [b]]}, b: {fake.run: [prereq: [a]]}}}
  error: is the prereq of

an sls requisite covers what the file includes:
  files:
    main.sls: {include: [lib, more.a], m: {fake.run: [order: 1, onchanges: [sls: lib], require: [sls: more.*]]}}
    lib.sls: {include: [deep], l: fake.run}
    deep.sls: {d: {fake.run: [changes: true]}}
    more/a.sls: {a: fake.run}

an sls requisite on a file that is not in the run:
  files: {main.sls: {m: {fake.run: [require: [sls: lib]]}}, lib.sls: {l: fake.run}}
  error: a required SLS must also be included

files that include each other make no cycle:
  apply: config
  files:
    config.sls: {include: [service], conf: {fake.run: [changes: true]}}
    service.sls: {include: [config], daemon: {fake.run: [watch: [sls: config]]}}
  ours: |
    0 fake/conf/conf/run True changed 'ran'
    2 fake/daemon/daemon/run True changed 'reacted to run'

an SLS of includes that were all loaded before:
  files:
    main.sls: {include: [lib, all], m: {fake.run: [order: 1, require: [sls: all]]}}
    all.sls: {include: [inner]}
    inner.sls: {include: [lib]}
    lib.sls: {l: {fake.run: [result: false]}}
  ours: |
    0 fake/l/l/run False 'ran'
    1 fake/m/m/run False 'One or more requisite failed: lib.l'

an SLS of includes, required from inside:
  files:
    main.sls: {include: [config, package]}
    config.sls: {conf: {fake.run: [require: [sls: main]]}}
    package.sls: {pkg: fake.run}
  ours: |
    0 fake/pkg/pkg/run True 'ran'
    1 fake/conf/conf/run True 'ran'

a real cycle through an SLS of includes:
  files:
    main.sls: {include: [all], m: {fake.run: [require: [sls: all]]}}
    all.sls: {include: [lib]}
    lib.sls: {l: {fake.run: [require: [m]]}}
  error: Recursive requisites

an SLS that renders empty:
  files:
    main.sls: {include: [empty], a: {fake.run: [require: [sls: empty]]}, b: {fake.run: [onchanges: [sls: empty]]}}
    empty.sls: null
  ours: |
    0 fake/a/a/run True 'ran'
    1 fake/b/b/run True 'State was not run because none of the onchanges reqs changed'

prereq: &prereq
  files:
    main.sls:
      deploy: {fake.run: [changes: true, require: [fetch]]}
      drain: {fake.run: [prereq: [deploy]]}
      fetch: fake.run
      same: {fake.run: [prereq_in: [idle]]}
      idle: fake.run
      either: {fake.run: [prereq: [same, deploy]]}
      gated: {fake.run: [changes: true, onchanges: [fetch]]}
      before gated: {fake.run: [prereq: [gated]]}

prereq in a dry run:
  <<: *prereq
  test: true

a chain of prereqs:
  files:
    main.sls:
      a: {fake.run: [changes: true, prereq: [b]]}
      b: {fake.run: [changes: true, prereq: [c]]}
      c: {fake.run: [changes: true]}

the target of a failed prereq is reported as failed:
  files:
    main.sls:
      drain: {fake.run: [result: false, prereq: [deploy]]}
      deploy: {fake.run: [changes: true]}
      before: {fake.run: [prereq: [broken]]}
      broken: {fake.run: [result: false, say: the cause]}
  ours: |
    0 fake/drain/drain/run False 'ran'
    1 fake/deploy/deploy/run False 'One or more requisite failed: main.drain'
    2 fake/before/before/run False 'One or more requisite failed: main.broken'
    3 fake/broken/broken/run False 'the cause'

mod_watch does not hide a failure:
  files:
    main.sls: {conf: {fake.run: [changes: true]}, daemon: {fake.run: [result: false, watch: [conf]]}}
  ours: |
    0 fake/conf/conf/run True changed 'ran'
    1 fake/daemon/daemon/run False 'ran'

onfail sees a state that failed through its requisites:
  files:
    main.sls:
      ok: fake.run
      cause: {fake.run: [result: false]}
      victim: {fake.run: [require: [cause]]}
      alarm: {fake.run: [onfail: [ok, victim]]}
  ours: |
    0 fake/ok/ok/run True 'ran'
    1 fake/cause/cause/run False 'ran'
    2 fake/victim/victim/run False 'One or more requisite failed: main.cause'
    3 fake/alarm/alarm/run True 'ran'

listen:
  files:
    main.sls:
      daemon: {fake.run: [listen: [fake: conf, same, conf]]}
      quiet: {fake.run: [listen: [same, absent]]}
      told: {fake.run: [name: other name]}
      conf: {fake.run: [changes: true, listen_in: [fake: other name, fake: daemon]]}
      same: {fake.run: [listen_in: [fake: quiet]]}
      lost: {fake.run: [listen: [fake: absent]]}
