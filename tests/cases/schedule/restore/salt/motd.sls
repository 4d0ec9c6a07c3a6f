/case/etc/motd:
  file.managed:
    - contents: managed

/case/go:
  file.exists:
    - retry: {attempts: 100, interval: 1}
