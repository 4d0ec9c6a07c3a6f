note:
  caller.file.write:
    - args:
      - /case/out/caller
      - {{ data.words }}
