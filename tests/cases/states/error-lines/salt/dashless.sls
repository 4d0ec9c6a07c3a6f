a:
  file.managed:
    name: /etc/motd
