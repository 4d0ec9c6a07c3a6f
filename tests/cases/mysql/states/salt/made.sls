my_shop:
  mysql_database.present: [character_set: utf8, collate: '']
odd:
  mysql_database.present: [name: "é`'\\; <x>"]
ada:
  mysql_user.present: [password: "it's \\ secret"]
hashed:
  mysql_user.present: [host: '%', password_hash: '*14E65567ABDB5135D0CFD9A70B3032C179A49EE7']
nobody:
  mysql_user.present: [allow_passwordless: true, unix_socket: true]
open:
  mysql_user.present: [allow_passwordless: true]
curve:
  mysql_user.present: [password: secret, auth_plugin: ed25519]
schema:
  mysql_query.run_file: [database: my_shop, query_file: salt://schema.sql, output: /case/loaded, overwrite: false]
read:
  mysql_grants.present: [grant: 'select, insert', database: my_shop.*, user: ada]
columns:
  mysql_grants.present: [grant: 'update (Name, id)', database: my_shop.people, user: ada]
admin:
  mysql_grants.present: [grant: all, database: '*.*', user: hashed, host: '%', grant_option: true, ssl_option: [SSL: true]]
monitor:
  mysql_grants.present: [grant: 'replication client,usage', database: '*.*', user: nobody]
wildcard:
  mysql_grants.present: [grant: all privileges, database: '`t_%`.*', user: open, escape: false, grant_option: true]
count:
  mysql_query.run: [database: my_shop, query: 'SELECT count(*) AS n FROM people', output: grain, grain: db, key: people, overwrite: false]
