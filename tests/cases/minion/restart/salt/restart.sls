before:
  test.succeed_with_changes
restart:
  cmd.run:
    - name: lab stop web; echo still able to write; lab start web; touch /case/restarted
after:
  test.nop
