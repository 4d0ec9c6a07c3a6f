format: 1
name: {{name}}
summary: Drives a cloud that exists only in memory.
# All that is not listed is denied, and a denial prints the line that would allow it.
permissions:
  # The provider's `endpoint`, and no other address:
  # connect: [$device]
