format: 1
name: ini
summary: Reads and edits INI files.
permissions:
  write: [/]
