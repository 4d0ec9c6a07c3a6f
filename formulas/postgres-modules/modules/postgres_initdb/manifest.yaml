format: 1
name: postgres_initdb
summary: Creates PostgreSQL data directories.
permissions:
  read: [/]
  write: [/tmp]
  run: ["*initdb --pgdata * ..."]
  run_as: ["*"]
  call: [config.option postgres.*]
