format: 1
name: timezone
summary: Sets the time zone, and whether the hardware clock keeps UTC.
permissions:
  read: [/dev/rtc, /dev/rtc0]
  write:
    - /etc/adjtime
    - /etc/default/rcS
    - /etc/localtime
    - /etc/sysconfig/clock
    - /etc/timezone
    # Nothing here is written, but a link may lead only to what its maker may write.
    - /usr/share/zoneinfo
  query: [timedatectl, date +%Z, date +%z]
  run: [timedatectl set-timezone *, timedatectl set-local-rtc *]
