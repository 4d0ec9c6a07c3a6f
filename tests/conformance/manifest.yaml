format: 1
name: conformance
summary: Makes every host call, and passes awkward values both ways.
permissions:
  write: [$cache]
  query: [cat, printenv CONFORMANCE]
  run: ["true"]
  environment: ["*"]
  connect: ["127.0.0.1:8461", "127.0.0.1:8462"]
  call: [conformance.echo, conformance.exit_with]
  states: [test.succeed_without_changes]
  pillar: [conformance]
  config: [id]
  sources: ["*"]
  events: [conformance/*]
