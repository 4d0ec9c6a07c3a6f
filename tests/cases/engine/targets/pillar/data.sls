site: {name: ams, racks: [r1, r2]}
