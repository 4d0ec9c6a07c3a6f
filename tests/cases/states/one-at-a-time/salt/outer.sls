outer:
  test.nop:
    - onlyif:
      - fun: state.single
        args: [test.nop, from a guard]
    - name: {{ salt['state.single']('test.nop', 'from a template').values() | map(attribute='name') | first }}
