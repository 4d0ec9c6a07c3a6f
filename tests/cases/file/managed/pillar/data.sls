key: {a: first, b: second}
