glob: {a: 1, both: a}
lists: [2]
