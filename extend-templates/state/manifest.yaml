format: 1
name: {{name}}
summary: Keeps a greeting in a file.
# All that is not listed is denied, and a denial prints the line that would allow it.
permissions:
  write: [$cache]
