probe:
  open: visible
  closed: hidden
password: hidden
