format: 1
name: {{name}}
summary: Drives lamps that exist only in memory.
# All that is not listed is denied, and a denial prints the line that would allow it.
permissions:
  # connect: [$device]
