format: 1
name: trial
summary: Does as it is told.
permissions:
  write: [/etc, /case, $cache]
  query: [webctl enabled *]
  run: [webctl enable *, touch /case/*]
  connect: ["127.0.0.1:8000"]
  call: [service.reload, cmd.run, file.touch, grains.get]
