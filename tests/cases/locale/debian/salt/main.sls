de_DE.ISO-8859-99:
  locale.present
nl_NL ISO-8859-1:
  locale.present
C.UTF-8:
  locale.present
nl_NL:
  locale.system
