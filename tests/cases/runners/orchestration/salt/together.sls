# The first can end only while the second runs.
side by side:
  salt.parallel_runners:
    - runners:
        waits:
          - name: salt.cmd
          - arg: [cmd.run]
          - kwarg: {cmd: 'until test -e /case/second; do sleep 0.05; done', python_shell: true}
        touches: {name: salt.execute, arg: [one, file.touch, [/case/second]]}
one fails:
  salt.parallel_runners:
    - runners: {test.arg: , inner: [{name: state.orchestrate}, {kwarg: {mods: inner}}]}
nothing to do:
  salt.parallel_runners:
    - runners: {idle: [{name: state.orchestrate}, {kwarg: {mods: idle}}]}
misplaced:
  salt.parallel_runners:
    - runners: {state.orchestrate: [{mods: inner}]}
none of them:
  salt.function: [{name: test.ping}, {tgt: '*'}, {subset: 0}]
no name:
  salt.state: [{tgt: one}, {sls: ''}]
asked:
  test.show_notification:
    - text: {{ salt.saltutil.cmd('*', 'test.echo', ['hi']) | dictsort | map('last') | map(attribute='ret') | join(' ') }}
