cluster:
  postgres_cluster.present: [name: other, version: 15, port: 5546, datadir: /srv/other, data_checksums: true]
/srv/own/data:
  postgres_initdb.present: [password: secret, locale: C]
function:
  postgres_privileges.present: [name: ada, object_name: 'twice(int)', object_type: function, privileges: [ALL], grant_option: true]
public:
  postgres_privileges.absent: [name: public, object_name: twice, object_type: function, privileges: [EXECUTE]]
tables:
  postgres_privileges.present: [name: ada, object_name: ALL, object_type: table, privileges: [ALL]]
hstore:
  postgres_extension.present: [ext_version: '1.8']
odd:
  postgres_database.present: [name: "é \"'\\! :x\n=", encoding: UTF-8]
