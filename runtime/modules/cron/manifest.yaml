format: 1
name: cron
summary: Manages users' crontabs.
permissions:
  query: ["crontab -l", "crontab -u * -l"]
  run: ["crontab -", "crontab -u * -"]
  write: [$cache]
  # `cron.file` has its source fetched, checked and rendered into the cache.
  states: [file.managed]
