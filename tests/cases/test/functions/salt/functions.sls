{%- set answers = {
  'truth': [salt.test.ping(), salt['test.true'](), salt['test.false'](), salt.test.sleep(0)],
  'echo': [salt.test.echo('hi'), salt.test.outputter([1])],
  'arg': salt.test.arg(1, 'two', three=[3]),
  'kwarg': salt.test.kwarg(a=None),
  'arg_repr': [salt.test.arg_repr(1, "it's", a={'b': 1.5}), salt.test.arg_repr('one'), salt.test.arg_repr()],
  'arg_type': salt.test.arg_type(1, 'a', 1.5, None, True, [], b={}),
  'fib': [salt.test.fib(0)[0], salt.test.fib(1)[0], salt.test.fib(10)[0], salt.test.fib(300)[0] | string],
  'random_hash': [salt.test.random_hash(0, 'md5'), salt.test.random_hash() | length],
  'version': salt.test.version(),
  'provider': [salt.test.provider('test'), salt.test.provider('nothing')],
} %}
{%- for name, answer in answers.items() %}
{{ name }}:
  test.show_notification:
    - text: {{ answer | tojson | tojson }}
{%- endfor %}
