format: 1
name: aliases
summary: Reads and edits the file of mail aliases.
permissions:
  # The option `aliases.file` may name any file.
  write: [/]
  run: [newaliases]
  call: [config.option aliases.file]
