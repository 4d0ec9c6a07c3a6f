functions:
  module.run:
    - cron.set_job: [bob, 1, 2, 3, 4, 5, /bin/a]
    - cron.set_job:again: [bob, 1, 2, 3, 4, 6, /bin/a]
    - cron.set_special: [bob, '@daily', /bin/b, identifier: b]
    - cron.set_env: [bob, EMPTY]
    - cron.list_tab: [bob]
    - cron.get_entry: [bob, identifier: b]
    - cron.rm_job:other: [bob, /bin/a, minute: 2]
    - cron.rm_job: [bob, /bin/a, minute: 1]
    - cron.rm_special: [bob, /bin/b, identifier: b]
    - cron.rm_env: [bob, EMPTY]
    - cron.raw_cron: [bob]
