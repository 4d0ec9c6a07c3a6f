{% for id, call in [
  ('count', {'probe.count': []}),
  ('count again', {'probe.count': []}),
  ('panic', {'probe.panic': []}),
  ('count in a new instance', {'probe.count': []}),
  ('endless loop', {'probe.spin': []}),
  ('some memory', {'probe.hoard': [16]}),
  ('all memory', {'probe.hoard': []}),
  ('endless recursion', {'probe.overflow': []}),
  ('some nesting', {'probe.nest': [20]}),
  ('deep nesting', {'probe.nest': [1000]}),
  ('large reply', {'probe.flood': [5]}),
  ('large output', {'probe.attempt': ['run', 'head', '-c', '5M', '/dev/zero']}),
  ('the run goes on', {'test.ping': []}),
] %}
{{ id }}:
  module.run: [{{ call | json }}]
{% endfor %}
