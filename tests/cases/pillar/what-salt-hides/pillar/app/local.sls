app: 1
