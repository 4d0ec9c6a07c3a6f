state:
  file.touch: [{name: /case/touched}]
called:
  module.run: [{cmd.run: [touch /case/touched]}]
guard:
  test.succeed_with_changes: [{unless: touch /case/touched}]
creates:
  test.succeed_with_changes: [{creates: /etc/passwd}]
slot:
  test.succeed_with_changes: [{name: "__slot__:salt:cmd.run(touch /case/touched)"}]
