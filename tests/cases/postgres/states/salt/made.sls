readers: postgres_group.present
Ada:
  postgres_user.present: [password: "it's \\ secret", encrypted: md5, createdb: true, groups: readers, valid_until: '2090-01-01']
bob:
  postgres_user.present: [password: "pä\u00adss", encrypted: scram-sha-256]
space:
  postgres_tablespace.present: [directory: /srv/space, owner: Ada, options: {seq_page_cost: 2}]
shop:
  postgres_database.present: [owner: Ada, tablespace: space, template: template0, encoding: utf8, lc_ctype: C]
my-schema:
  postgres_schema.present: [dbname: shop, owner: bob]
hstore:
  postgres_extension.present: [maintenance_db: shop, schema: my-schema]
create:
  postgres_privileges.present: [name: bob, object_name: postgres, object_type: database, privileges: [CREATE]]
member:
  postgres_privileges.present: [name: bob, object_name: readers, object_type: group, grant_option: false]
