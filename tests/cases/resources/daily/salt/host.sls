/case/written:
  file.managed:
    - contents: on the manager
