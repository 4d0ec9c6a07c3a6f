{% do pillar['app'].update({'by variable': 1}) %}
{% do grains['own'].update({'by variable': 1}) %}
{% do salt['pillar.get']('app').update({'by pillar.get': 1}) %}
{% do salt['grains.get']('own').update({'by grains.get': 1}) %}
{% do salt['config.get']('app').update({'by config.get': 1}) %}
{% do salt['pillar.get']('app', {}, merge=True).update({'by a merged copy': 1}) %}

{% set table = {'base': {'b': 1}, 'default': {'d': 1}} %}
{% do salt['grains.filter_by'](table, merge={'merged': 1}).update({'later': 1}) %}
{% do salt['grains.filter_by'](table, base='base').update({'lost': 1}) %}
{% set kept, changed, updated = {'a': {'x': 1}}, {'a': {'x': 1}}, {'a': {'x': 1}} %}
{% do salt['slsutil.merge'](kept, {'a': {'y': 2}}) %}
{% do salt['defaults.merge'](kept, {'a': {'y': 2}}, in_place=False) %}
{% do salt['defaults.merge'](changed, {'a': {'y': 2}}) %}
{% do salt['slsutil.update'](updated, {'a': {'y': 2}}) %}
arguments:
  test.nop:
    - seen: {{ {'table': table, 'kept': kept, 'changed': changed, 'updated': updated} | tojson }}
