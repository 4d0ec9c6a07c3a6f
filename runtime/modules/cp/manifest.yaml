format: 1
name: cp
summary: Fetches files from the file roots and the web.
permissions:
  write: [/, $cache]
  sources: ["*"]
  connect: ["*"]
  # The templates of `cp.get_template` reach what any state's template does.
  call: ["*"]
  pillar: ["*"]
  config: ["*"]
