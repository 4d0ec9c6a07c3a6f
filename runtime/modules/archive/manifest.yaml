format: 1
name: archive
summary: Lists, makes and extracts tar and zip archives.
permissions:
  write: [/, $cache]
  call: [cp.cache_file]
  # For lists of hashes, and for choosing among several sources.
  sources: ["*"]
  connect: ["*"]
  # The functions that stand for a program hand it their caller's options.
  run: [tar ..., gzip ..., gunzip ..., zip -r ..., unzip ...]
  run_as: ["*"]
