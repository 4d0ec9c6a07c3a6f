format: 1
name: test
summary: Checks that a minion answers, and states with made-up results.
