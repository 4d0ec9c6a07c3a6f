format: 1
name: postgres
summary: Queries and manages a PostgreSQL server.
permissions:
  query:
    - "*psql -Xqw --single-transaction '--command=SET TRANSACTION READ ONLY' --file=-"
  run:
    - "*psql -Xqw --file=-"
    - "*psql -Xqw '--command=SET default_transaction_read_only = off' --file=-"
  run_as: ["*"]
  environment: [PG*]
  call: [config.option postgres.*]
