folder exists:
  test.succeed_with_changes:
    - creates: /etc
device exists:
  test.succeed_with_changes:
    - creates: [/dev/null, /etc/passwd]
shell syntax:
  test.succeed_with_changes:
    - onlyif: echo a | grep -q b
function:
  test.succeed_with_changes:
    - unless:
      - fun: file.directory_exists
        path: /etc
as nobody:
  test.succeed_with_changes:
    - runas: nobody
    - cwd: /tmp
    - onlyif: test "$(id -un) $PWD" = "nobody /tmp"
private:
  cmd.run:
    - name: touch /tmp/private
    - umask: '077'
    - check_cmd: test -e /tmp/private
slot:
  test.configurable_test_state:
    - changes: False
    - comment: __slot__:salt:cmd.run('stat -c %a /tmp/private')~ is its mode
secret:
  test.succeed_with_changes:
    - no_log: True
watcher:
  test.nop:
    - watch: [as nobody, function]
    - listen: [secret]
