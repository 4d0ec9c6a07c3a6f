format: 1
name: module
summary: Calls execution functions from a state.
permissions:
  call: ["*"]
