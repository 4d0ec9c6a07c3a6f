port: 80
nested: {a: b}
