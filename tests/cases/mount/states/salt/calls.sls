{%- for answer in [
  salt.mount.is_mounted('/tmp/memory'),
  salt.mount.active()['/tmp/memory'],
  salt.mount.active(extended=True)['/tmp/bound'].root,
  salt.mount.get_mount_from_path('/tmp/memory/a/b'),
  salt.mount.get_device_from_path('/tmp/other'),
  salt.mount.remount('/tmp/memory', 'tmpfs', opts='ro'),
  salt.mount.active()['/tmp/memory'].opts[0],
  salt.mount.umount('/tmp/memory'),
  salt.mount.mount('/tmp/memory'),
  salt.mount.set_fstab('/data', '/dev/sdz1', 'xfs', ['noatime', 'ro'], test=True),
  salt.mount.set_fstab('/data', '/dev/sdz1', 'xfs', not_change=True),
  salt.mount.set_fstab('/data', 'LABEL=data', 'xfs', match_on='name'),
  salt.mount.rm_fstab('/tmp/bound', '/tmp/source'),
  salt.mount.fstab(),
] %}
call-{{ loop.index }}:
  test.configurable_test_state: [{changes: false}, {comment: {{ answer | tojson | tojson }}}]
{%- endfor %}
