format: 1
name: file
summary: Manages files, directories and links, and edits text in files.
permissions:
  write: [/]
  sources: ["*"]
  connect: ["*"]
  # A file's template reaches what the state file that names it does.
  call: ["*"]
  pillar: ["*"]
  config: ["*"]
