format: 1
name: cmd
summary: Runs commands and scripts.
permissions:
  run: ["..."]
  # The `test_name` of a stateful state, which its author wrote for dry runs.
  query: ["env SALT_TEST_NAME=1 ..."]
  run_as: ["*"]
  environment: ["*"]
  # A script is put in its working directory.
  write: [/, $cache]
  sources: ["*"]
  # A command or script may be a template, which can use all that an SLS file can.
  call: ["*"]
  pillar: ["*"]
  config: ["*"]
