quoted:
  postgres_user.present: [name: 'a"; CREATE ROLE "intruder']
strong:
  postgres_user.present: [password: secret]
md5-prefix:
  postgres_user.present: [password: md5sum, encrypted: md5]
no-password:
  postgres_user.present: [password: false]
citext: postgres_extension.absent
all-tables:
  postgres_privileges.present: [name: strong, object_name: ALL, object_type: table, privileges: [SELECT]]
some-held:
  postgres_privileges.absent: [name: strong, object_name: people, object_type: table, privileges: [INSERT, DELETE]]
no-server:
  postgres_database.absent: [db_port: 5545]
