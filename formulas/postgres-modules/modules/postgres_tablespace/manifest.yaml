format: 1
name: postgres_tablespace
summary: Keeps PostgreSQL tablespaces.
permissions:
  query:
    - "*psql -Xqw --single-transaction '--command=SET TRANSACTION READ ONLY' --file=-"
  run:
    - "*psql -Xqw --file=-"
  run_as: ["*"]
  environment: [PG*]
  call: [config.option postgres.*]
