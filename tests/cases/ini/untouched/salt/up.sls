{% for name in ['repeats', 'indented', 'saved'] %}
/tmp/{{ name }}.ini:
  ini.options_present:
    - sections: {main: {key: new}}
{% endfor %}
/tmp/injected.ini:
  ini.options_present:
    - sections: {main: {key: "x\n[admin]\nallow = all"}}
/tmp/sections.ini:
  ini.sections_present:
    - sections: [one, two]
