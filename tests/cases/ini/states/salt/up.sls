present:
  ini.options_present:
    - name: /tmp/a.ini
    - sections:
        top: 2
        main: {same: x, port: 8080, commented: 'on', flag: true}
        new: {key: a = b}
absent:
  ini.options_absent:
    - name: /tmp/a.ini
    - sections: {main: [old, never]}
no-section:
  ini.sections_absent:
    - name: /tmp/a.ini
    - sections: [gone, never]
created:
  ini.options_present:
    - name: /tmp/b.ini
    - separator: ':'
    - sections: {one: {a: 1}, two: {b: 2}}
strict:
  ini.options_present:
    - name: /tmp/c.ini
    - strict: true
    - sections: {main: {same: x}}
tight:
  ini.options_present:
    - name: /tmp/d.ini
    - no_spaces: true
    - sections: {KEY: value}
