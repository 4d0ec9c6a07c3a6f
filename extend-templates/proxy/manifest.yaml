format: 1
name: {{name}}
summary: Drives a lamp that exists only in memory.
# All that is not listed is denied, and a denial prints the line that would allow it.
permissions:
  # connect: [$device]
