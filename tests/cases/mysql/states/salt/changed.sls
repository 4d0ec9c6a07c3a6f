my_shop:
  mysql_database.present: [character_set: latin1]
ada:
  mysql_user.present: [password: other, connection_user: root]
less:
  mysql_grants.present: [grant: select, database: '`t_%`.*', user: open, escape: false, revoke_first: true]
some-held:
  mysql_grants.absent: [grant: 'insert,delete', database: my_shop.*, user: ada]
admin:
  mysql_grants.absent: [grant: all, database: '*.*', user: hashed, host: '%', grant_option: true]
curve: mysql_user.absent
odd:
  mysql_database.absent: [name: "é`'\\; <x>"]
