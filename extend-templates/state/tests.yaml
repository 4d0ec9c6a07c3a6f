# Each test applies a state, in order, and gives its `result` and perhaps its `changes` or `comment`.
# Without test=True it really acts, as far as manifest.yaml allows.
- apply: {{name}}.greeted name=Ada test=True
  result: null

- apply: {{name}}.greeted name=Ada
  result: true
  changes: {old: null, new: "Hello, Ada"}

- apply: {{name}}.greeted name=Ada
  result: true
  changes: {}
