new form:
  module.run:
    - test.echo:first: [hello]
    - test.arg:
      - 1
      - key: value
    - test.ping:
new form without a shell:
  module.run:
    - cmd.run:
      - cmd: echo a | cat
new form answering false:
  module.run:
    - test.false:
    - test.echo:
      - text: {result: False, comment: Broken}
new form unknown:
  module.run:
    - no.such: []
old form:
  module.run:
    - name: group.info
    - m_name: root
    - junk: ignored
old form with more:
  module.run:
    - name: test.arg
    - args: [1, 2]
    - kwargs: {key: value}
test.ping: module.run
old form lacking an argument:
  module.run:
    - name: group.info
old form with a retcode:
  module.run:
    - name: test.echo
    - text: {deep: {retcode: 2}}
old form with an error:
  module.run:
    - name: test.exception
no.such: module.run
waits:
  module.wait:
    - name: test.echo
    - text: fired
    - watch: [module: test.ping]
waits in the new form:
  module.wait:
    - test.echo: [fired]
    - watch: [module: test.ping]
never fires:
  module.wait:
    - name: test.false
