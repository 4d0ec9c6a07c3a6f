default:
  domain: example.net
  shell: /bin/bash
  resolvers: [10.0.0.53, 10.0.1.53]
  time_servers: [time1.example.net, time2.example.net]
Debian:
  admin_group: sudo
  web_user: www-data
RedHat:
  admin_group: wheel
  web_user: nginx
