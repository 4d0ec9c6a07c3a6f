{%- for answer in [
  salt.locale.get_locale(),
  salt.locale.avail('C.utf8'),
  salt.locale.avail('fr_FR.UTF-8'),
  salt.locale.gen_locale('xx_XX.UTF-8'),
  salt.locale.list_avail() | select('match', 'nl') | list,
] %}
call-{{ loop.index }}:
  test.configurable_test_state: [{changes: false}, {comment: {{ answer | tojson | tojson }}}]
{%- endfor %}
