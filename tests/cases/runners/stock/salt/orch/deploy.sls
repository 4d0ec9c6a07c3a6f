database:
  salt.state:
    - tgt: role:db
    - tgt_type: grain
    - sls: [note]
    - pillar: {word: {{ pillar.get('word', 'none') }}}
ask:
  salt.function:
    - name: test.echo
    - tgt: web
    - arg: [{{ salt.saltutil.runner('mine.get', tgt='db', fun='role').db }}]
    - require: [{salt: database}]
count:
  salt.runner:
    - name: test.arg
    - arg: [1]
    - colour: red
    - onchanges: [{salt: ask}]
