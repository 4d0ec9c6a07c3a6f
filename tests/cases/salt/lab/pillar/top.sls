base:
  minion2: [tier]
