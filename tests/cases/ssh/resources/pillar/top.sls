base:
  boss: [boss]
  web: [web]
