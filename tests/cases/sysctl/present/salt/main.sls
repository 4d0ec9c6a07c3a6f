net.ipv4.ip_forward:
  sysctl.present: [{value: 1}]
net.ipv4.ip_local_port_range:
  sysctl.present: [{value: 20000 30000}]
net.ipv4.ip_default_ttl:
  sysctl.present: [{value: 64}, {config: /etc/new/folder/ttl.conf}]
net.ipv4.nothing:
  sysctl.present: [{value: 1}, {config: /tmp/nothing.conf}]
