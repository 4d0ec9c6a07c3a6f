app: {a: 1}
