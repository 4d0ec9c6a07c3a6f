full:
  user.present:
    - uid: 3200
    - gid: crew
    - groups: [guests]
    - optional_groups: [service, nothing]
    - home: /srv/full
    - shell: /bin/bash
    - fullname: Åsa Full
    - roomnumber: 12
    - workphone: "1"
    - homephone: "2"
    - other: a,b
    - password: $6$salt$hash
    - date: 200
    - mindays: 1
    - maxdays: 90
    - inactdays: 5
    - warndays: 10
    - expire: 30000
service:
  user.present:
    - uid: 777
    - system: True
    - groups: [service]
    - createhome: False
open:
  user.present:
    - uid: 3200
    - unique: False
    - usergroup: False
    - empty_password: True
hashed:
  user.present:
    - uid: 3201
    - usergroup: True
    - password: in the clear
    - hash_password: True
changed:
  user.present:
    - uid: 3110
    - allow_uid_change: True
    - groups: [service]
    - shell: /bin/dash
    - fullname: New Name
    - password: $6$new$hash
    - date: 300
    - maxdays: 30
joiner:
  user.present:
    - groups: [crew]
    - remove_groups: False
own:
  user.present:
    - password: $6$first$hash
    - enforce_password: False
mover:
  user.present:
    - home: /srv/moved
    - persist_home: True
locked:
  user.present:
    - password_lock: True
fixed:
  user.present:
    - uid: 3300
    - gid: 3001
lacks a group:
  user.present:
    - name: lacking
    - groups: [crew, nothing]
has a comma:
  user.present:
    - name: comma
    - fullname: Last, First
leaver:
  user.absent:
    - purge: True
