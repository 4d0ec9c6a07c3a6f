base: {one: [secret]}
