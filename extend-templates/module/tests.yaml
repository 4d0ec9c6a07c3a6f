# Each test is what you would type after salt-call, with what it `returns` or `fails` with.
- run: {{name}}.hello
  returns: Hello, world

- run: {{name}}.hello who=Ada
  returns: Hello, Ada

- run: {{name}}.hello whom=Ada
  fails: no argument 'whom'
