- run: edges.held
  returns: [true, false]

- run: edges.not_utf8
  returns: [the module gave the host text that is not UTF-8, !!binary wIA=]

- run: edges.cycle
  fails: contains itself

- run: edges.many
  returns: [50000, 50007, true]

# One instance serves all five calls, and has room for the memory and the files of only one.
- run: >-
    slsutil.renderer string="{% for _ in range(4) %}{% do salt.edges.waste() %}{% endfor %}{{ salt.edges.waste() }}"
  config: {module_limits: {memory_mb: 24}}
  returns: [5, false]
