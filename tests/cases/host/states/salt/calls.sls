{%- for answer in [
  salt.hosts.get_ip('db'),
  salt.hosts.get_ip('none'),
  salt.hosts.get_alias('10.0.0.1'),
  salt.hosts.has_pair('10.0.0.6', ['a', 'b']),
  salt.hosts.has_pair('10.0.0.6', 'c'),
  salt.hosts.set_host('10.0.0.8', 'x y', 'note'),
  salt.hosts.set_comment('10.0.0.9', 'note'),
  salt.hosts.list_hosts(),
] %}
call-{{ loop.index }}:
  test.configurable_test_state: [{changes: false}, {comment: {{ answer | tojson | tojson }}}]
{%- endfor %}
