/bin/gone: cron.absent
/bin/echo 'two  blanks':
  cron.present:
    - special: '@daily'
/bin/range:
  cron.present:
    - minute: '7:7'
NUMBER:
  cron.env_present:
    - value: 1
two lines:
  cron.env_present:
    - name: NOTE
    - value: "x\n1 1 1 1 1 /bin/smuggled"
