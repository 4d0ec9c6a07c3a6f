format: 1
name: group
summary: Manages groups and their members.
permissions:
  read: [/etc/group]
  query: ["getent group", "cat /*/etc/group"]
  run: ["groupadd ...", "groupdel ...", "groupmod ...", "gpasswd ...", "lgroupadd ...", "lgroupdel -- *"]
