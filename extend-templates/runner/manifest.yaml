format: 1
name: {{name}}
summary: Says hello, and counts minions.
# All that is not listed is denied, and a denial prints the line that would allow it.
# `salt-run salt.cmd sys.doc master` describes what a runner can ask of the master.
permissions:
  call: [master.targets]
