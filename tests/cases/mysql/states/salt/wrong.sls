no-password: mysql_user.present
no-user:
  mysql_grants.present: [grant: select, database: my_shop.*, user: ghost]
not-a-privilege:
  mysql_grants.present: [grant: 'select; drop database my_shop', database: my_shop.*, user: ada]
no-table:
  mysql_grants.present: [grant: select, database: my_shop, user: ada]
denied:
  mysql_database.absent: [connection_user: ada, connection_pass: wrong]
no-server:
  mysql_database.absent: [connection_unix_socket: /case/none.sock]
mysql: mysql_database.absent
no-database:
  mysql_query.run: [database: nowhere, query: SELECT 1]
client-command:
  mysql_query.run: [database: my_shop, query: '\! touch /case/ran']
