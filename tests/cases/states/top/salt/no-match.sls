base:
  nobody: [unused]
