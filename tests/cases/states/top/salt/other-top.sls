base:
  minion: [unused]
