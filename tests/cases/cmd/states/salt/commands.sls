once:
  cmd.run:
    - name: echo $WORD | tee made
    - cwd: /srv
    - env:
      - WORD: hello
    - umask: 077
    - creates: /srv/made
stat -c %a /srv/made: cmd.run
echo no >&2; exit 2: cmd.run
as a user:
  cmd.run:
    - name: id -un; pwd
    - runas: ada
    - onlyif: test $(id -un) = ada
no such user:
  cmd.run:
    - name: id
    - runas: nobody-at-all
no such folder:
  cmd.run:
    - name: id
    - cwd: /nothing
allowed to be slow:
  cmd.run:
    - name: exec sleep 5
    - timeout: 0.2
    - ignore_timeout: True
background:
  cmd.run:
    - name: "true"
    - bg: True
waits:
  cmd.wait:
    - name: echo fired
    - watch: [cmd: once]
waits with a script:
  cmd.wait_script:
    - source: salt://greet.sh
    - name: greet.sh one two
    - template: jinja
    - defaults: {who: nobody, greeting: Hello}
    - context: {who: Ada}
    - watch: [cmd: once]
salt://bare: cmd.script
http://127.0.0.1:8000/bare: cmd.script
salt://nothing: cmd.script
says it changed:
  cmd.run:
    - name: echo work; echo changed=yes comment="'Did it'" more=1
    - stateful: True
says it did not:
  cmd.run:
    - name: |
        echo '{"changed": false, "comment": "Nothing to do"}'
    - stateful: True
says nonsense:
  cmd.run:
    - name: echo nonsense
    - stateful: True
has a dry run of its own:
  cmd.run:
    - name: |
        echo '{"changed": true, "comment": "Done"}'
    - stateful:
      - test_name: |
          echo '{"changed": true, "comment": "Would do"}'
