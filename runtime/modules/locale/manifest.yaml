format: 1
name: locale
summary: Generates locales and sets the system's own.
permissions:
  read: [/run/systemd/system, /usr/share/i18n]
  write: [/etc/default/locale, /etc/locale.conf, /etc/locale.gen, /etc/sysconfig/i18n]
  query: [locale -a, localectl status]
  run:
    - localectl set-locale *...
    - locale-gen --keep-existing
    - localedef --verbose... --force -i * -f * *
