base: {dev: [dev]}
