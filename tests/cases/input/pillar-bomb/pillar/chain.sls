{% set number = number | default(0) %}
include:
  - chain: {defaults: {number: {{ number + 1 }}}}
a: &a {{ 'a' * 10 ** 5 }}
copies{{ number }}: [{{ '*a, ' * 500 }}]
