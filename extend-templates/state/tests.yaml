# Each test applies a state, in order, and gives its `result` and perhaps its `changes` or `comment`.
# Files are kept in a temporary folder, never on this machine. Without test=True a test also checks
# that a dry run predicts the change, and that a second run makes none.
- apply: {{name}}.greeted name=Ada test=True
  result: null

- apply: {{name}}.greeted name=Ada
  result: true
  changes: {old: null, new: "Hello, Ada"}

- apply: {{name}}.greeted name=Ada
  result: true
  changes: {}
