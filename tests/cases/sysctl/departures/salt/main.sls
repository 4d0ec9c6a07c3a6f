net.ipv4.ip_forward:
  sysctl.present: [{value: 1}, {config: /tmp/repeated.conf}]
net.ipv4.ip_default_ttl:
  sysctl.present: [{value: 9999}, {config: /tmp/refused.conf}]
net.ipv4.tcp_syncookies:
  sysctl.present: [{value: 1}, {config: /tmp/unended.conf}]
