Ada:
  postgres_user.present: [password: other, encrypted: md5, createdb: false, login: true, valid_until: '2091-01-01']
shop:
  postgres_database.present: [owner: bob]
wrong:
  postgres_database.present: [name: shop, encoding: LATIN1]
hstore:
  postgres_extension.present: [maintenance_db: shop, schema: public]
