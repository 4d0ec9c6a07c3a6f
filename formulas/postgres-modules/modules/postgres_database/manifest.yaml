format: 1
name: postgres_database
summary: Keeps PostgreSQL databases.
permissions:
  query:
    - "*psql -Xqw --single-transaction '--command=SET TRANSACTION READ ONLY' --file=-"
  run:
    - "*psql -Xqw --file=-"
  run_as: ["*"]
  environment: [PG*]
  call: [config.option postgres.*]
