# Requisites and orders drawn at random, to pin down how Salt breaks ties.

random 1:
  files:
    main.sls:
      include: [f1, f2]
      s5: {fake.run: [{changes: true}, {order: 20000}, {prereq: [s6]}]}
    f1.sls:
      include: [f2]
      s0: {plain.run: [{onfail_all: [s5, s1]}]}
      s1: {fake.run: [{names: [s1b, s1a]}, {prereq: [s5]}]}
      s4: {plain.run: []}
      s7: {fake.run: [{onfail: [s1, s4]}, {require: [s3]}]}
      s8: {plain.run: [{order: 1}, {watch_any: [s7]}, {onchanges: [s2, s7]}]}
    f2.sls:
      s2: {fake.run: [{onchanges_any: [s5, s6]}, {watch_any: [s1]}, {require_any: [s0]}]}
      s3: {fake.run: [{onchanges_any: [s6]}, {require_any: [s6]}]}
      s6: {fake.run: [{changes: true}]}

random 2:
  files:
    main.sls:
      include: [f1, f2]
      s4: {plain.run: [{changes: true}, {order: -1}, {watch: [s1, s5]}]}
      s6: {fake.run: [{changes: true}, {onfail_all: [s5]}]}
    f1.sls:
      s0: {plain.run: []}
      s3: {fake.run: [{require: [s1, s0]}]}
    f2.sls:
      s1: {fake.run: [{names: [s1b, s1a]}, {watch: [s5]}, {onchanges_any: [s5]}]}
      s2: {fake.run: [{changes: true}, {order: 20000}]}
      s5: {plain.run: [{watch_in: [s2]}]}

random 3:
  files:
    main.sls:
      include: [f1, f2]
      s0: {plain.run: [{changes: true}, {order: 20000}, {onfail_all: [s10]}, {watch_any: [s10]}, {onchanges_any: [s10]}]}
      s2: {fake.run: [{changes: true}]}
      s4: {fake.run: [{changes: true}, {names: [s4b, s4a]}, {watch_any: [s0, s10]}, {require: [s10, s5]}]}
      s5: {fake.run: [{changes: true}, {names: [s5b, s5a]}, {onfail_all: [s10]}]}
      s10: {fake.run: [{changes: true}]}
      s12: {plain.run: [{changes: true}, {order: first}, {watch_in: [s8]}]}
    f1.sls:
      include: [f2]
      s3: {plain.run: [{order: -1}, {watch: [s5, s10]}, {onchanges_any: [s1]}, {onchanges: [s10]}]}
      s6: {fake.run: [{changes: true}, {names: [s6b, s6a]}, {require: [s1]}, {watch: [s10]}]}
      s9: {plain.run: [{changes: true}, {onchanges_any: [s10, s5]}, {require_in: [s4]}]}
    f2.sls:
      s1: {fake.run: [{onfail: [s5, s10]}]}
      s7: {fake.run: [{changes: true}, {onchanges_any: [s5]}, {require: [s12]}]}
      s8: {fake.run: [{changes: true}, {names: [s8b, s8a]}, {onchanges: [s11]}, {onchanges_any: [s9]}, {onfail: [s12]}]}
      s11: {fake.run: [{changes: true}]}

random 4:
  files:
    main.sls:
      include: [f1, f2]
      s6: {fake.run: [{changes: true}, {onfail: [s11, s8]}]}
      s9: {fake.run: [{changes: true}, {order: 1}, {names: [s9b, s9a]}, {onfail_all: [s3, s1]}, {onchanges_in: [s4]}]}
      s10: {fake.run: [{changes: true}, {order: 1}]}
      s11: {fake.run: [{names: [s11b, s11a]}, {require_any: [s10]}, {onfail_all: [s2, s3]}, {watch: [s0]}]}
    f1.sls:
      include: [f2]
      s1: {fake.run: [{changes: true}, {onchanges: [s10, s7]}, {watch_any: [s10, s8]}, {onfail: [s10, s7]}]}
      s2: {fake.run: [{changes: true}, {require: [s1]}, {onchanges: [s8]}]}
      s5: {plain.run: [{changes: true}, {order: -1}, {watch_any: [s0]}, {require: [s1]}]}
      s7: {fake.run: [{onfail: [s10]}, {require_any: [s10]}, {onfail_all: [s10]}]}
      s12: {fake.run: [{order: -1}, {watch_any: [s0, s10]}, {require_any: [s7, s10]}]}
    f2.sls:
      s0: {plain.run: [{changes: true}, {onchanges: [s7]}, {require_any: [s13]}, {require: [s8]}]}
      s3: {fake.run: [{changes: true}, {watch_any: [s7]}, {require: [s7]}]}
      s4: {fake.run: [{changes: true}, {order: last}, {names: [s4b, s4a]}, {require: [s0]}, {require_any: [s11, s0]}, {onchanges_any: [s3]}]}
      s8: {fake.run: [{require: [s10]}, {onchanges_any: [s7, s10]}, {onchanges: [s7]}]}
      s13: {fake.run: [{changes: true}, {onfail_all: [s3, s10]}]}

random 5:
  files:
    main.sls:
      include: [f1, f2]
      s0: {fake.run: [{require: [s1]}]}
      s5: {fake.run: [{onchanges: [s0, s3]}]}
      s6: {plain.run: [{changes: true}, {names: [s6b, s6a]}, {watch_any: [s3]}, {watch: [s7]}, {onfail_all: [s3]}]}
      s7: {fake.run: [{onfail: [s0]}, {watch_in: [s6]}, {prereq: [s2]}]}
    f1.sls:
      include: [f2]
      s1: {plain.run: [{onfail_all: [s4]}, {require: [s4]}, {onchanges: [s4]}, {require_in: [s3]}]}
    f2.sls:
      s2: {plain.run: [{changes: true}, {order: 20000}, {names: [s2b, s2a]}, {watch: [s1]}]}
      s3: {fake.run: [{order: -1}, {onfail: [s0, s2]}, {onchanges: [s2, s7]}, {watch: [s7, s2]}]}
      s4: {fake.run: [{names: [s4b, s4a]}]}

random 6:
  files:
    main.sls:
      include: [f1, f2]
      s1: {plain.run: [{changes: true}, {names: [s1b, s1a]}, {onchanges: [s8, s4]}, {watch_any: [s5, s4]}]}
      s5: {fake.run: [{order: last}, {names: [s5b, s5a]}, {watch_any: [s4]}, {onfail: [s8]}, {onchanges_any: [s6, s0]}]}
      s7: {fake.run: [{order: 20000}, {require_any: [s4]}, {onchanges: [s4]}, {onfail: [s4]}]}
      s8: {fake.run: [{onfail_all: [s4]}, {prereq: [s6]}]}
      s9: {fake.run: [{changes: true}, {order: 20000}, {watch_any: [s7, s8]}]}
      s11: {plain.run: [{changes: true}, {onfail: [s8]}]}
    f1.sls:
      s2: {fake.run: [{changes: true}, {order: -1}, {require_any: [s6, s7]}, {onchanges: [s8, s3]}, {onfail_all: [s11, s6]}]}
      s3: {fake.run: [{watch: [s0]}]}
      s4: {fake.run: [{changes: true}, {names: [s4b, s4a]}]}
      s6: {fake.run: [{changes: true}, {names: [s6b, s6a]}]}
      s10: {fake.run: [{require_any: [s11, s5]}, {onchanges: [s1, s5]}, {watch_any: [s5]}, {onchanges_in: [s3]}]}
    f2.sls:
      s0: {fake.run: [{require_in: [s10]}]}

random 7:
  files:
    main.sls:
      include: [f1, f2]
      s4: {plain.run: [{onchanges_in: [s3]}]}
      s6: {plain.run: [{changes: true}, {require: [s2]}]}
      s9: {fake.run: [{changes: true}]}
    f1.sls:
      include: [f2]
      s2: {fake.run: [{changes: true}, {names: [s2b, s2a]}, {watch: [s5]}]}
      s5: {fake.run: [{changes: true}, {order: last}, {watch_any: [s1, s10]}, {onchanges: [s10, s1]}, {onchanges_any: [s1, s10]}]}
      s7: {fake.run: [{order: 1}, {names: [s7b, s7a]}, {require: [s10, s8]}]}
      s11: {fake.run: []}
    f2.sls:
      s0: {fake.run: [{changes: true}, {watch_any: [s7]}]}
      s1: {plain.run: [{changes: true}, {order: 20000}, {onchanges_any: [s9]}, {onchanges: [s9]}, {onchanges_in: [s5]}]}
      s3: {fake.run: [{require: [s10, s9]}, {onchanges_any: [s6, s11]}, {onfail: [s11]}]}
      s8: {fake.run: [{onchanges: [s9]}, {onfail_all: [s1]}, {onchanges_in: [s2]}]}
      s10: {plain.run: [{changes: true}, {order: last}, {require: [s1]}, {onchanges_any: [s9, s1]}, {watch_in: [s8]}]}

random 8:
  files:
    main.sls:
      include: [f1, f2]
      s0: {plain.run: [{changes: true}]}
      s9: {fake.run: [{changes: true}, {require_any: [s0]}, {watch_any: [s0]}, {watch: [s0]}]}
      s10: {plain.run: [{changes: true}, {names: [s10b, s10a]}, {watch: [s6]}, {onchanges: [s9]}, {onfail_all: [s0, s5]}]}
      s12: {fake.run: [{changes: true}, {onfail_all: [s3]}, {onchanges: [s3]}, {require: [s7]}, {onchanges_in: [s11]}]}
    f1.sls:
      include: [f2]
      s3: {fake.run: [{order: 20000}, {names: [s3b, s3a]}, {onchanges_in: [s12]}]}
      s4: {plain.run: [{names: [s4b, s4a]}, {onfail_all: [s7, s6]}, {onchanges: [s8]}, {require: [s1, s0]}]}
      s5: {fake.run: [{watch_any: [s9, s0]}, {onfail_all: [s9, s7]}, {require: [s7, s0]}]}
      s6: {fake.run: []}
      s7: {fake.run: [{names: [s7b, s7a]}, {onchanges_any: [s0]}, {watch_any: [s0, s9]}, {onfail: [s9]}, {onchanges_in: [s1]}]}
    f2.sls:
      s1: {fake.run: []}
      s2: {fake.run: [{changes: true}, {order: last}, {onchanges: [s5]}]}
      s8: {fake.run: [{order: 1}, {onfail: [s6, s5]}, {watch: [s9]}]}
      s11: {fake.run: [{changes: true}, {watch_any: [s2]}, {onchanges: [s7]}, {onfail_all: [s10]}]}
