{%- for answer in [
  salt.kmod.available(),
  salt.kmod.check_available('snd_pcm'),
  salt.kmod.load('br_netfilter'),
  salt.kmod.is_loaded('bridge'),
  salt.kmod.remove('br_netfilter'),
  salt.kmod.mod_list(),
  salt.kmod.mod_list(True),
  salt.kmod.lsmod(),
] %}
call-{{ loop.index }}:
  test.configurable_test_state: [{changes: false}, {comment: {{ answer | tojson | tojson }}}]
{%- endfor %}
