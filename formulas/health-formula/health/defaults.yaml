# By os_family: what it calls the services that go by several names.
families:
  Debian:
    crond: cron
    httpd: apache2
    sshd: ssh
  RedHat:
    apache2: httpd
    cron: crond
    ssh: sshd

settings:
  max_disk_percent: 90
  mount_points: []
  max_memory_percent: 95
  max_load: 4
  services: []
  ports: []
  pages: {}
