{% from 'app/map.jinja' import app %}
include:
  - app.empty
{{ grains.id }} {{ grains.site }} {{ grains.rack }} {{ app.port }} {{ app.user }} {{ pillar.motd.split('\n') | join('+') }}:
  test.nop
/case/copy:
  file.managed:
    - source: salt://app/defaults.yaml
