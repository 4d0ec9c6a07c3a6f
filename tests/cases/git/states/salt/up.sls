{% set clones = {
  'head': {},
  'branch': {'rev': 'next', 'branch': 'work'},
  'tag': {'rev': 'v1'},
  'shallow': {'rev': 'main', 'depth': 1},
  'forced': {'rev': 'main', 'force_clone': true, 'remote': 'upstream'},
} %}
{% for name, arguments in clones.items() %}
{{ name }}:
  git.latest:
    - name: file:///tmp/origin
    - target: /srv/{{ name }}
  {%- for key, value in arguments.items() %}
    - {{ key }}: {{ value }}
  {%- endfor %}
{% endfor %}
cloned:
  git.cloned: [name: /tmp/origin, target: /srv/cloned, branch: {{ pillar.get('branch', 'next') }}]
detached:
  git.detached: [name: /tmp/origin, target: /srv/detached, rev: main]
/srv/bare:
  git.present
/home/own/new:
  git.present: [bare: false, user: own]
user.name:
  git.config_set: [value: Some One, global: true, user: own]
