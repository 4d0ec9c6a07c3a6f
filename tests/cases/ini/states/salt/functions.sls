{% set file = '/tmp/e.ini' %}
{% set answers = [
  salt['ini.get_ini'](file),
  salt['ini.get_option'](file, 'main', 'lines'),
  salt['ini.get_option'](file, None, 'top'),
  salt['ini.get_option'](file, 'none', 'top'),
  salt['ini.get_section'](file, 'gone'),
  salt['ini.set_option'](file, {'gone': {'a': 'c'}, 'more': {'x': 1}}),
  salt['ini.remove_option'](file, 'main', 'lines'),
  salt['ini.remove_option'](file, 'main', 'never'),
  salt['ini.remove_section'](file, 'more'),
] %}
/tmp/answers:
  file.managed:
    - contents: {{ answers | map('tojson') | list | tojson }}
