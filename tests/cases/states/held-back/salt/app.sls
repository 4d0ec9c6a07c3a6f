app: test.succeed_with_changes
