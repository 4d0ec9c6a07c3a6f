dev: 1
