# What the functions of cases.jsonl returned.
scalar: true
nothing: null
empty: {}
text: "one\r\ntwo é😀\n\n\tfour \n"
tree:
  zebra: [1, 2.5, null, "two\nlines", "", [a, [b]], {k: v}, [], {}]
  ports: {443: tls, 80: plain}
  mixed: {10: a, 9: b, x: c}
  empty: ""
  Big: 123456789012345678901234567890
  quoted: ["yes", "0644", "it's", "é"]
long:
  bytes: !!binary YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXphYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5emFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6YWJjZGVmZw==
  words:
    - "The quick brown fox jumps over the lazy dog, and the dog's owner doesn't much like it at all.\nShort.\n"
    - {alpha: [aaaaaaaaaaaaaaaaaaaaaaaaa, bbbbbbbbbbbbbbbbbbbbbbbbb, cccccccccccccccc], beta: 1}
errors: ["Rendering SLS 'base:web' failed: boom\n  second line", "No matching sls found for 'db' in env 'base'"]
run:
  cmd_|-fails_|-exit 1_|-run:
    {__run_num__: 2, __id__: fails, __sls__: web, name: exit 1, result: false, comment: "Command \"exit 1\" run\nand failed\n",
     changes: {pid: 7, retcode: 1, stderr: "", stdout: "a\nb"}, start_time: "10:00:00.300000", duration: 1200.5}
  file_|-/etc/a_|-/etc/a_|-managed:
    {__run_num__: 0, __id__: /etc/a, __sls__: web, name: /etc/a, result: true, comment: File /etc/a is in the correct state,
     changes: {}, start_time: "10:00:00.100000", duration: 0.25}
  pkg_|-web_|-nginx_|-installed:
    {__run_num__: 1, __id__: web, __sls__: web, name: nginx, result: null, comment: [a, b], changes: {nginx: {old: "", new: installed}},
     start_time: "10:00:00.200000", duration: 12.0, __parallel__: true,
     warnings: ["The well-known argument is going away soon, so please move to the brand-new one before the next release.",
                "See https://example.com/a/very/long/address/that/no/line/of/the/report/could-ever/hold/whole"]}
  test_|-skipped_|-skipped_|-nop:
    {__run_num__: 3, __id__: skipped, __sls__: web, name: skipped, result: true, comment: "", changes: {done: true}, data: {a: 1}}
names:
  file_|-dirs_|-/a_|-directory:
    {__run_num__: 0, __id__: dirs, __sls__: s, name: /a, result: true, comment: a, changes: {/a: new}, start_time: "1", duration: 1.1}
  file_|-dirs_|-/b_|-directory:
    {__run_num__: 1, __id__: dirs, __sls__: s, name: /b, result: true, comment: b, changes: {/b: new}, start_time: "2", duration: 2.2}
  file_|-dirs_|-/c_|-directory:
    {__run_num__: 2, __id__: dirs, __sls__: s, name: /c, result: false, comment: c, changes: {}, start_time: "3", duration: 3.3}
inner:
  module_|-again_|-state.sls_|-run:
    {__run_num__: 0, name: state.sls, result: true, comment: ran, changes: {ret: {test_|-a_|-a_|-nop: {__run_num__: 0, result: true, comment: ok, changes: {}}}}}
  salt_|-fleet_|-fleet_|-state:
    {__run_num__: 1, name: fleet, result: true, comment: ran,
     changes: {out: highstate, ret: {web1: {test_|-a_|-a_|-nop: {__run_num__: 0, result: true, comment: ok, changes: {}}}}}}
rows:
  - {name: eth0, mac_address: "aa:bb", up: true}
  - {name: lo, mac_address: "", up: false}
lists: {disks: [sda, sdb1], pairs: [[a, bb], [ccc, d]]}
reason: "Minion did not return. [No response]\n\nTry later."
