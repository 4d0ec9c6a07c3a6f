{%- for answer in [
  salt.iptables.build_rule(match='state', connstate='RELATED,ESTABLISHED', jump='ACCEPT'),
  salt.iptables.build_rule('nat', 'PREROUTING', 'I', 3, True, protocol='tcp', dport='not 22', jump='DNAT', **{'to-destination': '10.0.0.1'}),
  salt.iptables.build_rule(protocol='udp', sports=['!1', 2], match='recent', name_='seen', update='', **{'if': '!eth0', 'match-set': ['a src', '!b dst']}),
  salt.iptables.build_rule(match='policy', proto='esp', dir='in', jump='CT', notrack=None),
  salt.iptables.check('filter', 'INPUT', '-i lo -j ACCEPT'),
  salt.iptables.check_chain('filter', 'OLD'),
  salt.iptables.new_chain('filter', 'NEW'),
  salt.iptables.append('filter', 'NEW', '-p tcp ! --syn -j DROP'),
  salt.iptables.append('filter', 'NEW', '-p tcp ! --syn -j DROP'),
  salt.iptables.insert('filter', 'NEW', 1, '-p udp --sport 53 -j RETURN'),
  salt.iptables.get_rules().filter.NEW,
  salt.iptables.delete('filter', 'NEW', 1),
  salt.iptables.flush('filter', 'NEW'),
  salt.iptables.delete_chain('filter', 'NEW'),
  salt.iptables.get_policy('filter', 'FORWARD'),
  salt.iptables.get_saved_policy('filter', 'FORWARD'),
  salt.iptables.get_saved_rules().filter.INPUT,
] %}
call-{{ loop.index }}:
  test.configurable_test_state: [{changes: false}, {comment: {{ answer | json | tojson }}}]
{%- endfor %}
