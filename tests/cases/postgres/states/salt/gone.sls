create:
  postgres_privileges.absent: [name: bob, object_name: postgres, object_type: database, privileges: [CREATE]]
member:
  postgres_privileges.absent: [name: bob, object_name: readers, object_type: group]
hstore:
  postgres_extension.absent: [maintenance_db: shop]
my-schema:
  postgres_schema.absent: [dbname: shop]
shop: postgres_database.absent
space: postgres_tablespace.absent
bob: postgres_user.absent
readers: postgres_group.absent
