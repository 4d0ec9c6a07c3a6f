base:
  old: [old]
  new: [new]
