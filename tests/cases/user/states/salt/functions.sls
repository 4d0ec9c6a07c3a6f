users:
  module.run:
    - user.add: [tmp, uid: 3400, gid: 3001, groups: [guests], fullname: T]
    - user.chuid: [tmp, 3401]
    - user.chgid: [tmp, 3003]
    - user.chshell: [tmp, /bin/false]
    - user.chhome: [tmp, /srv/tmp]
    - user.chgroups: [tmp, crew, append: True]
    - user.chfullname: [tmp, Name]
    - user.chroomnumber: [tmp, '1']
    - user.chworkphone: [tmp, 2]
    - user.chhomephone: [tmp, 3]
    - user.chother: [tmp, 4]
    - user.info: [tmp]
    - user.list_groups: [tmp]
    - user.primary_group: [tmp]
    - user.delete: [tmp]
    - user.info:gone: [tmp]
listed:
  test.configurable_test_state:
    - changes: False
    - result: {{ 'full' in salt.user.list_users() and salt.user.info('full') in salt.user.getent() }}
