format: 1
name: sysctl
summary: Reads and sets kernel parameters.
permissions:
  # `config` may name any file.
  write: [/]
  query: [sysctl -a, sysctl -n *]
  run: [sysctl -w *]
