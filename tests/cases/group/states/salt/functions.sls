functions:
  module.run:
    - group.add: [staffers, gid: 3020]
    - group.members: [staffers, 'ada,bob']
    - group.adduser: [staffers, cy]
    - group.deluser: [staffers, ada]
    - group.chgid: [staffers, 3021]
    - group.info: [staffers]
    - group.delete: [staffers]
    - group.info:gone: [staffers]
    - group.getent: [root: /srv/image]
