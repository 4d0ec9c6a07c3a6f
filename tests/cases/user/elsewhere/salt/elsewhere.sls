in an image:
  module.run:
    - group.add: [insiders, gid: 3001, root: /srv/image]
    - user.add: [inside, uid: 3001, gid: 3001, createhome: False, root: /srv/image]
    - user.chshell: [inside, /bin/false, root: /srv/image]
    - shadow.set_maxdays: [inside, 7, root: /srv/image]
    - group.info: [insiders, root: /srv/image]
locals:
  group.present:
    - gid: 3002
    - local: True
local:
  user.present:
    - uid: 3002
    - gid: 3002
    - shell: /bin/sh
    - local: True
local gone:
  user.absent:
    - name: local
    - local: True
