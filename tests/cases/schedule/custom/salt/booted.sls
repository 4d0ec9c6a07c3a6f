/case/booted: file.touch
