{% for act in [
  'read /case/readable/page',
  'run echo query',
  'cache',
  'http GET http://127.0.0.1:8000/page',
  'write /case/writable/written',
  'remove /case/writable/doomed',
  'run touch /case/writable/touched',
  'call file.touch /case/called',
  'call probe.attempt write /case/writable/nested',
  'call grains.setval role changed',
  'event probe/sent',
  'http POST http://127.0.0.1:8000/page',
  'tcp 127.0.0.1 8000',
] %}
{{ act }}: probe.careless
{% endfor %}

render:
  probe.careless:
    - words: {% raw %}"{{ salt['probe.attempt']('write', '/case/writable/rendered') }}"{% endraw %}
