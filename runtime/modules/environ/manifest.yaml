format: 1
name: environ
summary: Reads and sets the job's environment variables.
permissions:
  environment: ["*"]
  call: [saltutil.keep_environ]
