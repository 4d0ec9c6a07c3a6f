format: 1
name: probe
summary: Tries whatever it is told to, for the sandbox's tests.
permissions:
  read: [/case/readable, /var/run/probe]
  write: [/case/writable, $cache]
  query: ["echo *...", id -un, env, "sleep *"]
  run: ["touch /case/writable/*", "head -c * /dev/zero"]
  run_as: [nobody]
  environment: [PROBE_*]
  connect: ["127.0.0.1:8000"]
  call: [test.echo allowed, probe.*, file.touch /case/called, grains.setval]
  states: [test.nop]
  pillar: ["probe:open"]
  config: [id]
  sources: [probe]
  events: [probe/*]
