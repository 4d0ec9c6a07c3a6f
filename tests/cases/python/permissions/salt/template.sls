/case/out:
  file.managed:
    - template: py
    - contents: "run = lambda: open('/case/note').read()"
