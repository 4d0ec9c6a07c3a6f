format: 1
name: postgres_cluster
summary: Keeps Debian's PostgreSQL clusters.
permissions:
  query: [pg_lsclusters --json]
  run: ["pg_createcluster * * ...", "pg_dropcluster --stop * *"]
