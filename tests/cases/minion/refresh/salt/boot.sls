/case/booted:
  file.touch
