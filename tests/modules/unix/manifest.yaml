format: 1
name: unix
summary: Calls WASI as the runtime of a language does, for the sandbox's tests.
permissions:
  read: [/]
