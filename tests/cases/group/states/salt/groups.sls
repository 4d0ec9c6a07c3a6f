new:
  group.present:
    - gid: 3010
    - members: [ada, bob]
daemons:
  group.present:
    - gid: 777
    - system: True
twin:
  group.present:
    - gid: 3010
    - non_unique: True
    - addusers: [cy]
taken:
  group.present:
    - gid: 3010
crew:
  group.present:
    - addusers: [cy, ada]
    - delusers: [bob]
renumbered:
  group.present:
    - gid: 3004
    - members: [bob]
old: group.absent
