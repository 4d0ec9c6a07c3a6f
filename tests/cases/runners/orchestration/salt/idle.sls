idle: test.succeed_without_changes
