{%- for answer in [
  salt.sysctl.get('net.ipv4.ip_local_port_range'),
  salt.sysctl.assign('net.ipv4.ip_default_ttl', 70),
  salt.sysctl.persist('net.ipv4.ip_forward', 1),
  salt.sysctl.persist('net.ipv4.ip_forward', 0),
  salt.sysctl.show()['net.ipv4.ip_default_ttl'],
  salt.sysctl.show('/etc/sysctl.conf'),
  salt.sysctl.show('/none'),
  salt.sysctl.default_config(),
] %}
call-{{ loop.index }}:
  test.configurable_test_state: [{changes: false}, {comment: {{ answer | tojson | tojson }}}]
{%- endfor %}
