include:
  - lib

nginx:
  test.nop:
    - require:
      - test: confg
