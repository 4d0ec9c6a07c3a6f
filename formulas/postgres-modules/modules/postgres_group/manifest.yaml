format: 1
name: postgres_group
summary: Keeps PostgreSQL groups.
permissions:
  query:
    - "*psql -Xqw --single-transaction '--command=SET TRANSACTION READ ONLY' --file=-"
  run:
    - "*psql -Xqw --file=-"
  run_as: ["*"]
  environment: [PG*]
  call: [config.option postgres.*]
