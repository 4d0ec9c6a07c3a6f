# Each test is what you would type after salt-run, with what it `returns` or `fails` with.
# The master of these tests is not running, and has no minions.
- runner: {{name}}.hello
  returns: Hello, world

- runner: {{name}}.hello who=Ada
  returns: Hello, Ada

- runner: {{name}}.count 'web*'
  returns: 0
