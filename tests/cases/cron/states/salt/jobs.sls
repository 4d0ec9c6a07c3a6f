/bin/backup --new:
  cron.present:
    - identifier: backup
    - minute: 30
    - hour: 1
/bin/nameless:
  cron.present:
    - minute: 0
    - hour: 2
/bin/same:
  cron.present:
    - minute: 0
    - hour: 4
/bin/boot:
  cron.present:
    - special: '@reboot'
    - comment: At boot
/bin/off  A=1:
  cron.present:
    - minute: '*/5'
    - dayweek: MON
    - commented: True
    - comment: "Two\nlines"
/bin/spread:
  cron.present:
    - user: ada
    - minute: random
/bin/gone: cron.absent
PATH:
  cron.env_present:
    - value: /usr/bin:/bin
MAILTO:
  cron.env_present:
    - value: ops@example.com
OLD: cron.env_absent
