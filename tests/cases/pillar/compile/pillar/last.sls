winner: last
lists: [3]
