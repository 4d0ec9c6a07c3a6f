vim:
  pkg.installed: []
samba:
  service.running:
    - require: [{pkg: vim}]
{{ grains.id }} has apache {{ salt['pkg.version']('apache') }}:
  test.succeed_without_changes:
    - onlyif: [{fun: service.status, args: [ntp]}]
