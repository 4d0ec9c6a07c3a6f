note:
  caller.file.write:
    - args:
      - /case/out/caller
      - {{ data.words }}{{ salt['pillar.get']('ending', '.') }}
