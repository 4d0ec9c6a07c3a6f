twin:
  user.present:
    - uid: 4100
    - unique: False
    - createhome: False
/srv/twin:
  file.directory:
    - user: twin
/srv/twin/note:
  file.managed:
    - user: twin
    - contents: text
