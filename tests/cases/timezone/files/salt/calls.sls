{%- for answer in [
  salt.timezone.get_zone(),
  salt.timezone.get_hwclock(),
  salt.timezone.zone_compare('Asia/Tokyo'),
  salt.timezone.set_zone('Asia/Tokyo'),
  salt.timezone.get_zonecode(),
  salt.timezone.get_offset(),
] %}
call-{{ loop.index }}:
  test.configurable_test_state: [{changes: false}, {comment: {{ answer | tojson | tojson }}}]
{%- endfor %}
